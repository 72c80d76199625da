#pragma once

#include "pbufkit/detail/carver.hpp"
#include "pbufkit/stack/detail/ip_address.hpp"
#include "pbufkit/stack/detail/link/ethernet.hpp"

namespace pbufkit::detail {

/// The neighbours' hardware addresses, and the datagrams that wait for one. It knows nothing of routes, nor
/// of the messages with which a network layer asks.
class NeighbourCache final : Evictable, Pinned {
public:
    /// The network layer that uses the cache.
    class Resolver {
    public:
        virtual void solicit(IpAddress neighbour, const LinkAddress& to) = 0;
        /// Sends a datagram that has waited.
        virtual void send_resolved(Packet&& payload, Route route, const LinkAddress& next_hop) = 0;

    protected:
        ~Resolver() = default;
    };

    static constexpr std::size_t storage_size(const ArpConfig& config) {
        return Carver::array_size<Entry>(config.entries) + Carver::array_size<Waiter>(config.waiting_packets);
    }

    NeighbourCache(Context& context, const Ethernet& ethernet, Resolver& resolver, Carver& storage);

    /// The neighbour that was looked up last, if it is this one and nothing needs doing about it.
    [[nodiscard]] const LinkAddress* find_recent(IpAddress address) const {
        const Entry* entry = last_found_;
        const bool is_ready = entry != nullptr && entry->address == address && entry->resolved &&
                              context_.now - entry->updated < refresh_after;
        return is_ready ? &entry->link : nullptr;
    }
    /// Asks for the address if that is due. Fails as `would_block` while the answer is awaited.
    Result<const LinkAddress*> resolve(IpAddress address);
    /// Keeps a datagram until `next_hop` answers.
    Status wait(Packet&& payload, Route route, IpAddress next_hop);

    [[nodiscard]] bool has(IpAddress address) { return find(address) != nullptr; }
    [[nodiscard]] bool has_fresh(IpAddress address) { return find_fresh(address) != nullptr; }
    PBUFKIT_SIDE_PATH void learn(IpAddress address, const LinkAddress& link);

    void advance();
    [[nodiscard]] Time next_deadline() const { return next_retry_; }
    void clear();

private:
    static constexpr Time entry_lifetime = 300s;  // lwIP's ARP_MAXAGE.
    /// An entry in use is renewed before it expires, so traffic never waits.
    static constexpr Time refresh_after = entry_lifetime - 30s;

    struct Entry {
        IpAddress address;  // 0 while vacant.
        LinkAddress link;
        bool resolved = false;
        std::uint8_t requests = 0;  // Since the last answer.
        Time updated{};             // The last answer, or while unresolved the last request.
    };

    struct Waiter {
        Packet payload;
        Route route;
        IpAddress next_hop;
        Charge charge;
    };

    Entry* find(IpAddress address);
    /// Forgets an entry that has expired.
    Entry* find_fresh(IpAddress address);
    Entry* replace_entry(IpAddress address);
    void request(Entry& entry);
    void remove_waiter(std::size_t index);
    std::size_t release_waiters(IpAddress next_hop, const LinkAddress* link);
    /// Throws away the datagram that has waited longest.
    bool evict_one() override;

    Context& context_;
    const Ethernet& ethernet_;
    Resolver& resolver_;
    std::span<Entry> entries_;
    std::span<Waiter> waiters_;  // Oldest first.
    std::size_t waiting_ = 0;
    std::uint32_t waiting_heap_bytes_ = 0;
    Entry* last_found_ = nullptr;
    Time next_retry_ = never;
};

}  // namespace pbufkit::detail
