#include "pbufkit/stack/detail/policy/memory_policy.hpp"

#include "pbufkit/stack/wire/ethernet.hpp"

namespace pbufkit::detail {
namespace {

/// An eighth of the pool and of the heap belongs to no queue: with 16 buffers, one for the frame being
/// handled and one for the frame that arrives meanwhile. A larger part would only lie idle, as frames pass
/// through it in microseconds.
constexpr std::size_t unqueued_part = 8;
/// The least of the heap that is kept: two header blocks, for an ACK and a retransmission at the same time.
constexpr std::size_t two_headers = 256;

/// Room for a whole frame, if the pool has it at all. The queues keep one buffer.
std::size_t usual_reserve(std::size_t buffers, std::size_t per_frame) {
    if (buffers < per_frame) return buffers / 2;
    const std::size_t wanted = greatest_of(per_frame, std::size_t{2}, buffers / unqueued_part);
    return wanted < buffers ? wanted : buffers - 1;
}

}  // namespace

/// What the queues may not pin is for frames on their way in and headers on their way out. Half of the
/// descriptors are kept, since sending a queued block takes a second one for its slice.
MemoryPolicy::MemoryPolicy(Store& store, const StackConfig& config)
    : store_(store), is_fair_(config.policy == Policy::fair) {
    if (!is_fair()) return;
    const std::size_t frame = divide_up(config.mtu + wire::EthernetHeader::max_size, store.buffer_size());
    const std::size_t buffers =
        config.driver_buffers != 0 ? config.driver_buffers : store.pool().stats().capacity;
    const std::size_t usual_buffers = usual_reserve(buffers, frame);
    const std::size_t kept_buffers = std::min(buffers, config.fair.reserved_buffers.value_or(usual_buffers));
    const std::size_t heap = store.heap().capacity();
    const std::size_t usual_heap = std::min(heap / 2, std::max(two_headers, heap / unqueued_part));
    const std::size_t kept_heap = std::min(heap, config.fair.reserved_heap.value_or(usual_heap));
    budget_.limit_ = {u32(buffers - kept_buffers), u32(heap - kept_heap),
                      u32(store.descriptor_pool().available() / 2)};
    budget_.kept_free_ = u32(kept_buffers);
    if (config.driver_buffers == 0) budget_.pool_ = &store.pool();
}

std::size_t MemoryPolicy::buffers_within_reach() const {
    const std::size_t limit = budget_.limit().buffers;
    if (budget_.pool_ == nullptr) return limit;
    return std::min(limit, minus(budget_.used().buffers + budget_.pool_->available(), budget_.kept_free_));
}

/// Each kind of queue sheds its own oldest entry before another's. Out-of-order data, which a peer is sure to
/// send again, never displaces more of its kind.
bool MemoryPolicy::evict_for(Holder claimant) {
    switch (claimant) {
        case Holder::tcp_out_of_order: return evict(fragments) || evict_waiting();
        case Holder::reassembly: return evict(fragments) || evict(out_of_order) || evict_waiting();
        case Holder::neighbour_queue:
            if (has_ipv6 && evict(discovery)) return true;
            [[fallthrough]];
        case Holder::arp_queue: return evict_waiting() || evict(fragments) || evict(out_of_order);
        default: return evict(out_of_order) || evict_waiting() || evict(fragments);
    }
}

bool MemoryPolicy::make_room(const Charge& charge, Holder claimant) {
    // Evicting in vain would only add to the losses. What can be evicted pins pool buffers, as a rule.
    if (!budget_.allows({0, charge.heap_bytes, charge.descriptors})) return false;
    if (charge.buffers > budget_.limit().buffers) return false;
    while (!budget_.allows(charge)) {
        if (!evict_for(claimant)) return false;
    }
    return true;
}

bool MemoryPolicy::admit(const Charge& charge, Holder claimant) {
    if (make_room(charge, claimant)) return true;
    report_over_budget(charge);
    return false;
}

bool MemoryPolicy::reclaim(std::size_t buffers) {
    const Pool& pool = store_.pool();
    while (pool.available() < buffers) {
        if (!is_fair() || buffers > pool.stats().capacity || !evict_for(Holder::rx_queue)) return false;
    }
    return true;
}

void MemoryPolicy::report(Resource resource, Shortage shortage) const {
    if (Observer* observer = store_.observer()) observer->on_shortage(resource, shortage);
}

void MemoryPolicy::report_over_budget(const Charge& charge) const {
    const Charge left = budget_.left();
    Resource resource = charge.buffers != 0 ? Resource::pbuf_pool : Resource::heap;
    if (charge.heap_bytes > left.heap_bytes) resource = Resource::heap;
    if (charge.descriptors > left.descriptors) resource = Resource::descriptors;
    report(resource, Shortage::over_budget);
}

}  // namespace pbufkit::detail
