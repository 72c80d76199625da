#include "pbufkit/stack/detail/context.hpp"

#include "pbufkit/pbuf/checksum.hpp"
#include "pbufkit/stack/detail/piece.hpp"

namespace pbufkit::detail {
namespace {

constexpr std::uint16_t smallest_mtu = 68;  // RFC 791

}  // namespace

Context::Context(Store& packets, Link& driver, const StackConfig& settings)
    : store(packets), policy(packets, settings), ethernet(*this, driver, settings), config(settings) {
    config.mtu = std::max(config.mtu, smallest_mtu);
}

std::byte* Context::prepend_segment(Packet& packet, std::size_t size, std::size_t room) {
    Result<Packet> header = store.allocate_heap(size, room, Holder::stack);
    const bool fits_one_buffer = size + room + store.heap().alignment() <= store.buffer_size();
    if (!header && policy.lends_pool_to_headers() && fits_one_buffer) {
        header = store.allocate_pool(size, room, Holder::stack);
    }
    if (!header) {
        count(Eviction::reply_unsent);
        return nullptr;
    }
    if (!packet.empty()) PacketAccess::take_back_headroom(packet);
    auto* bytes = const_cast<std::byte*>(header->front().data());  // The segment is new, so nobody shares it.
    return packet.prepend(std::move(*header)) ? bytes : nullptr;
}

const std::byte* peek(const Packet& packet, std::span<std::byte> scratch) {
    if (packet.is_flat() || packet.front().size() >= scratch.size()) [[likely]] {
        return packet.front().data();
    }
    PBUFKIT_VERIFY(packet.copy_out(0, scratch.first(std::min(scratch.size(), packet.size()))),
                   "it has that many bytes");
    return scratch.data();
}

std::uint16_t checksum_of(const Packet& packet, std::uint32_t start) {
    return Checksum{}.add_number(start).add(packet).value();
}

void drop_first(Packet& packet, std::size_t size) {
    PBUFKIT_VERIFY(packet.drop_front(size), "the caller knows that they are there");
}

void keep_first(Packet& packet, std::size_t size) {
    if (size < packet.size()) PBUFKIT_VERIFY(packet.truncate(size), "a packet can always be shortened");
}

void free_piece(Piece*& link, ObjectPool<Piece>& pool, MemoryPolicy& policy) {
    Piece* piece = std::exchange(link, link->next);
    policy.refund(piece->charge);
    pool.destroy(piece);
}

}  // namespace pbufkit::detail
