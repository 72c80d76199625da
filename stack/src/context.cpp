#include "pbufkit/stack/detail/context.hpp"

#include "pbufkit/stack/detail/piece.hpp"

namespace pbufkit::detail {
namespace {

constexpr std::uint16_t smallest_mtu = 68;  // RFC 791

}  // namespace

Context::Context(Store& packets, const StackConfig& settings)
    : store(packets), config(settings), policy(packets, settings) {
    config.mtu = std::max(config.mtu, smallest_mtu);
}

std::byte* Context::prepend_header(Packet& packet, std::size_t size, std::size_t room) {
    Result<Packet> header = store.allocate_heap(size, room, Holder::stack);
    const bool fits_one_buffer = size + room + store.heap().alignment() <= store.buffer_size();
    if (!header && policy.lends_pool_to_headers() && fits_one_buffer) {
        header = store.allocate_pool(size, room, Holder::stack);
    }
    if (!header) count(Eviction::reply_unsent);
    if (!header || !packet.prepend(std::move(*header))) return nullptr;
    return const_cast<std::byte*>(packet.front().data());  // The segment is new, so nobody shares it.
}

PBUFKIT_FLAT wire::Bytes peek(const Packet& packet, std::span<std::byte> scratch) {
    if (packet.empty()) return {};
    const wire::Bytes front = PacketAccess::front(packet);
    const std::size_t wanted = std::min(scratch.size(), packet.size());
    if (front.size() >= wanted) [[likely]] {
        return front;
    }
    PBUFKIT_VERIFY(packet.copy_out(0, scratch.first(wanted)), "the packet has that many bytes");
    return scratch.first(wanted);
}

Packet take_piece(Piece*& link, ObjectPool<Piece>& pool, MemoryPolicy& policy) {
    Piece* piece = std::exchange(link, link->next);
    Packet data = std::move(piece->data);
    policy.refund(piece->charge);
    pool.destroy(piece);
    return data;
}

}  // namespace pbufkit::detail
