#include "pbufkit/stack/detail/context.hpp"

#include "pbufkit/stack/stack.hpp"

namespace pbufkit::detail {
namespace {

/// All queues together may pin this much. The rest is for frames on their way in and headers on their way
/// out.
Charge fair_limit(const Store& store, const StackConfig& config) {
    const std::size_t frame = divide_up(config.mtu + wire::EthernetHeader::max_size, store.buffer_size());
    const std::size_t buffers = config.driver_buffers != 0 ? config.driver_buffers : store.pool().available();
    const std::size_t kept_buffers = std::min(buffers, std::max(frame + 1, buffers / 8));
    const std::size_t heap = store.heap().capacity();
    const std::size_t kept_heap = std::min(heap / 2, std::max<std::size_t>(256, heap / 8));
    return {u32(buffers - kept_buffers), u32(heap - kept_heap), u32(store.descriptor_pool().available() / 2)};
}

}  // namespace

Context::Context(Stack& owner, Store& packets, Link& driver, const StackConfig& settings)
    : stack(owner),
      store(packets),
      link(driver),
      config(settings),
      netmask(settings.prefix_length >= 32 ? UINT32_MAX : ~(UINT32_MAX >> settings.prefix_length)),
      budget(settings.policy == Policy::fair ? fair_limit(packets, settings) : Charge::unlimited()) {
    config.mtu = std::max<std::uint16_t>(config.mtu, 68);
}

bool Context::make_room(const Charge& charge, Holder claimant) {
    // Evicting in vain would only add to the losses. What can be evicted pins pool buffers, as a rule.
    if (!budget.allows({0, charge.heap_bytes, charge.descriptors})) return false;
    if (charge.buffers > budget.limit().buffers) return false;
    while (!budget.allows(charge)) {
        if (!stack.evict_for(claimant)) return false;
    }
    return true;
}

void Context::report(Resource resource, Shortage shortage) const {
    if (Observer* observer = store.observer()) observer->on_shortage(resource, shortage);
}

void Context::report(const Charge& charge, Shortage shortage) const {
    const Charge left = budget.left();
    Resource resource = charge.buffers != 0 ? Resource::pbuf_pool : Resource::heap;
    if (charge.heap_bytes > left.heap_bytes) resource = Resource::heap;
    if (charge.descriptors > left.descriptors) resource = Resource::descriptors;
    report(resource, shortage);
}

Result<Packet> Context::allocate_header(std::size_t size, std::size_t room) {
    Result<Packet> header = store.allocate_heap(size, room, Holder::stack);
    // A reserve counted in bytes cannot promise a hole. The pool's reserve, counted in buffers, can.
    if (!header && is_fair() && size + room + store.heap().alignment() <= store.buffer_size()) {
        header = store.allocate_pool(size, room, Holder::stack);
    }
    if (!header) count(Eviction::reply_unsent);
    return header;
}

std::byte* Context::prepend_header(Packet& packet, std::size_t size, std::size_t room) {
    Result<Packet> header = allocate_header(size, room);
    if (!header || !packet.prepend(std::move(*header))) return nullptr;
    (void)packet.pull(size);
    return packet.push(size)->data();
}

Packet take_piece(Piece*& link, ObjectPool<Piece>& pool, Budget& budget) {
    Piece* piece = std::exchange(link, link->next);
    Packet data = std::move(piece->data);
    budget.refund(piece->charge);
    pool.destroy(piece);
    return data;
}

}  // namespace pbufkit::detail
