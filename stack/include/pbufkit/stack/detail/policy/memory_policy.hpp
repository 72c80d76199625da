// Who may keep how much, and what is evicted. The protocols ask; none tests which policy is on.
#pragma once

#include "pbufkit/pbuf/store.hpp"
#include "pbufkit/stack/config.hpp"

namespace pbufkit::detail {

constexpr std::size_t minus(std::size_t a, std::size_t b) { return a > b ? a - b : 0; }

/// A queue of packets that their senders can send again.
class Evictable {
public:
    /// Throws away what is least likely to be missed. Says whether there was anything.
    virtual bool evict_one() = 0;

protected:
    ~Evictable() = default;
};

/// What all queues share. TCP's part of the policy is in `policy/tcp_policy.hpp`.
class MemoryPolicy : Pinned {
public:
    MemoryPolicy(Store& store, const StackConfig& config);

    enum Queue : std::uint8_t { out_of_order, fragments, arp, discovery };
    void add_evictable(Queue kind, Evictable& queue) { evictables_[kind] = &queue; }

    /// What a queue pays for a packet: nothing, when there are no budgets.
    [[nodiscard]] Charge price(const Packet& packet) const { return is_fair() ? packet.charge() : Charge{}; }
    [[nodiscard]] std::uint32_t price_of_heap(std::size_t bytes) const { return is_fair() ? u32(bytes) : 0; }
    /// Evicts until the budget allows `charge`. If it cannot, it says so, and reports nothing.
    bool make_room(const Charge& charge, Holder claimant);
    /// The same, but a refusal is reported.
    bool admit(const Charge& charge, Holder claimant);
    /// Only for what has been found room for.
    void charge(const Charge& charge) {
        PBUFKIT_ASSERT(budget_.is_within_limit(charge), "room was made before the charge");
        budget_.used_ = budget_.used_ + charge;
    }
    void refund(const Charge& charge) {
        PBUFKIT_ASSERT(Budget(budget_.used()).allows(charge), "only what was paid is refunded");
        budget_.refund(charge);
    }

    /// The pool buffers that all queues could have now: those that they have, and the free ones beyond the
    /// reserve.
    [[nodiscard]] std::size_t buffers_within_reach() const;
    /// Whether that many small frames would leave no buffer free. Never under `greedy`, or if the driver has
    /// buffers of its own.
    [[nodiscard]] bool would_fill_pool(std::size_t frames) const {
        return budget_.pool_ != nullptr && frames >= budget_.pool_->available();
    }

    /// Throws away a packet that waits for a neighbour. Says whether there was one.
    bool evict_waiting() { return evict(arp) || (has_ipv6 && evict(discovery)); }
    /// Evicts until the pool has that many free buffers. Says whether it has.
    bool reclaim(std::size_t buffers);

    /// A reserve that is counted in bytes cannot promise a hole. The pool's, counted in buffers, can.
    [[nodiscard]] bool lends_pool_to_headers() const { return is_fair(); }
    /// The heap that packets waiting for a neighbour may pin. A quarter is left, so that replies to forged
    /// senders, who never answer, cannot stop TCP from sending.
    [[nodiscard]] std::uint32_t neighbour_queue_limit() const { return budget_.limit().heap_bytes / 4 * 3; }

    /// Tells the observer that the budget had no room for `charge`, naming the resource that was short.
    void report_over_budget(const Charge& charge) const;
    void report(Resource resource, Shortage shortage) const;

    Budget& budget() { return budget_; }
    [[nodiscard]] const Budget& budget() const { return budget_; }

private:
    friend struct TcpPolicy;

    [[nodiscard]] bool is_fair() const { return !can_replay || is_fair_; }
    bool evict(Queue kind) { return evictables_[kind]->evict_one(); }
    bool evict_for(Holder claimant);

    Store& store_;
    Budget budget_;
    bool is_fair_;
    std::array<Evictable*, has_ipv6 ? 4 : 3> evictables_{};
};

}  // namespace pbufkit::detail
