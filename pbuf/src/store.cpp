#include "pbufkit/pbuf/store.hpp"

#include <cstring>

namespace pbufkit {
namespace {

/// The kind keeps these bytes from ever being written.
Store::External over_constant(std::span<const std::byte> bytes) {
    return {.buffer = {const_cast<std::byte*>(bytes.data()), bytes.size()}, .length = bytes.size()};
}

}  // namespace

std::size_t Store::preview_pool(std::span<std::span<std::byte>> buffers) {
    std::size_t count = 0;
    if (buffers.empty()) return count;
    pool().preview([&](std::byte* slot) {
        buffers[count] = {slot + aligned(sizeof(detail::Segment)), buffer_size()};
        detail::unpoison(buffers[count].data(), buffer_size());
        return ++count < buffers.size();
    });
    return count;
}

Result<Packet> Store::allocate(Place place, std::size_t length, std::size_t headroom, Holder holder,
                               Caller caller) {
    return place == Place::pool ? allocate_pool(length, headroom, holder, caller)
                                : allocate_heap(length, headroom, holder, caller);
}

Result<Packet> Store::copy_of(std::span<const std::byte> bytes, Place place, std::size_t headroom,
                              Holder holder, Caller caller) {
    Result<Packet> packet = allocate(place, bytes.size(), headroom, holder, caller);
    if (packet && !bytes.empty()) {
        if (packet->is_flat()) [[likely]] {
            std::memcpy(packet->bytes_ + aligned(headroom), bytes.data(), bytes.size());
        } else {
            PBUFKIT_VERIFY(packet->copy_in(0, bytes), "it is new, and has that size");
        }
    }
    return packet;
}

Result<Packet> Store::refer_to(const External& external, detail::Kind kind, Holder holder, Caller caller) {
    const std::size_t capacity = external.buffer.size();
    if (capacity > detail::max_segment_size) return Error::bad_size;
    if (external.headroom > capacity || external.length > capacity - external.headroom) return Error::no_room;
    const detail::Segment segment{.next = detail::no_segment,
                                  .backing = detail::no_segment,
                                  .begin = detail::u16(external.headroom),
                                  .end = detail::u16(external.headroom + external.length),
                                  .capacity = detail::u16(capacity),
                                  .references = 1,
                                  .kind = kind};
    const Result<detail::Reference*> made = make_reference(segment, holder);
    if (!made) return made.error();
    detail::Reference& record = **made;
    record = {record.segment, external.buffer.data(), external.release, external.context};
    note_site(&record.segment, holder, caller);
    return Packet(this, &record.segment, record.bytes, external.length);
}

Result<Packet> Store::reference(std::span<const std::byte> bytes, Holder holder, Caller caller) {
    return refer_to(over_constant(bytes), detail::Kind::read_only, holder, caller);
}

Result<Packet> Store::borrow(std::span<const std::byte> bytes, Holder holder, Caller caller) {
    copy_if_borrowed_ = [](Packet& packet, Place place, Holder keeper) {
        return packet.is_borrowed() ? packet.unshare(place, keeper) : Status{};
    };
    return refer_to(over_constant(bytes), detail::Kind::borrowed, holder, caller);
}

Result<Packet> Store::adopt(const External& external, Holder holder, Caller caller) {
    return refer_to(external, detail::Kind::external, holder, caller);
}

}  // namespace pbufkit
