// The members of Packet that change or inspect windows and links. None touches payload bytes.
#include "pbufkit/pbuf/packet.hpp"

namespace pbufkit {

using detail::no_segment;
using detail::Segment;
using detail::SegmentId;

SegmentId Packet::last() const {
    SegmentId id = head_;
    while (store_->at(id).next != no_segment) id = store_->at(id).next;
    return id;
}

Packet::Position Packet::end_of_first(std::size_t size) const {
    SegmentId id = head_;
    for (; size > store_->at(id).length; id = store_->at(id).next) size -= store_->at(id).length;
    return {id, size};
}

std::size_t Packet::segment_count() const { return static_cast<std::size_t>(std::distance(begin(), end())); }

std::size_t Packet::tailroom() const {
    if (!has_segments()) return 0;
    const Segment& tail = store_->at(last());
    if (store_->why_not_writable(tail) != Error::none) return 0;
    return std::size_t{tail.capacity} - tail.begin - tail.length;
}

bool Packet::is_borrowed() const {
    for (SegmentId id = head_; id != no_segment; id = store_->at(id).next) {
        if (store_->at(id).kind == detail::Kind::borrowed) return true;
    }
    return false;
}

Charge Packet::charge() const {
    Charge total;
    for (SegmentId id = head_; id != no_segment; id = store_->at(id).next) total = total + store_->charge(id);
    return total;
}

Status Packet::drop_segments(std::size_t count) {
    if (count > size_) return Error::out_of_range;
    while (count >= head().length && head().next != no_segment) {
        const Segment first = head();
        count -= first.length;
        size_ -= first.length;
        store_->release(std::exchange(head_, SegmentId{first.next}));
    }
    return pull(count);
}

Result<std::span<std::byte>> Packet::extend(std::size_t count) {
    if (!has_segments()) return Error::no_room;
    Segment& tail = store_->at(last());
    if (const Error error = store_->why_not_writable(tail); error != Error::none) return error;
    if (count > std::size_t{tail.capacity} - tail.begin - tail.length) return Error::no_room;
    if (count > detail::max_packet_size - size_) return Error::no_room;
    tail.length = detail::u16(tail.length + count);
    size_ += detail::u32(count);
    return store_->window(tail).last(count);
}

Status Packet::cut_at(std::size_t size) {
    if (size > size_) return Error::out_of_range;
    const Position cut = end_of_first(size);
    Segment& tail = store_->at(cut.id);
    const SegmentId rest = tail.next;
    tail.length = detail::u16(cut.offset);
    tail.next = no_segment;
    size_ = detail::u32(size);
    if (rest != no_segment) store_->release_chain(rest);
    return {};
}

void Packet::shrink_to_fit() {
    if (has_segments()) store_->shrink_to_fit(last());
}

Status Packet::append(Packet&& tail) {
    if (&tail == this) return Error::shared;
    if (!tail.has_segments()) return {};
    if (!has_segments()) {
        *this = std::move(tail);
        return {};
    }
    if (tail.store_ != store_) return Error::wrong_store;
    if (tail.size_ > detail::max_packet_size - size_) return Error::bad_size;
    store_->at(last()).next = std::exchange(tail.head_, no_segment);
    size_ += std::exchange(tail.size_, 0);
    return {};
}

Status Packet::prepend(Packet&& front) {
    const Status joined = front.append(std::move(*this));
    if (joined) *this = std::move(front);
    return joined;
}

Result<Packet> Packet::slice(std::size_t offset, std::size_t length, Holder holder) const {
    if (!contains(offset, length)) return Error::out_of_range;
    if (length == 0) return Packet{};
    std::size_t parts = 0;
    for_each_part(offset, length, [&](const Segment&, std::size_t, std::size_t) { ++parts; });
    if (const Status enough = store_->descriptors().require(parts); !enough) return enough.error();

    Packet slice(store_, no_segment, length);
    SegmentId tail = no_segment;
    bool counted = true;
    for_each_part(offset, length, [&](const Segment& segment, std::size_t skip, std::size_t count) {
        counted = counted && store_->at(segment.backing).references != UINT8_MAX;
        if (!counted) return;
        const SegmentId id = store_->take_slice(segment, skip, count, holder);
        if (tail == no_segment) {
            slice.head_ = id;
        } else {
            store_->at(tail).next = id;
        }
        tail = id;
    });
    if (!counted) return Error::too_many_references;
    return slice;
}

Result<Packet> Packet::split(std::size_t offset, Holder holder) {
    if (offset > size_) return Error::out_of_range;
    if (offset == size_) return Packet{};
    if (offset == 0) return std::move(*this);

    const Position cut = end_of_first(offset);
    Segment& tail = store_->at(cut.id);
    SegmentId rest = tail.next;
    if (cut.offset < tail.length) {
        if (store_->at(tail.backing).references == UINT8_MAX) return Error::too_many_references;
        if (const Status enough = store_->descriptors().require(1); !enough) return enough.error();
        rest = store_->take_slice(tail, cut.offset, tail.length - cut.offset, holder);
        store_->at(rest).next = tail.next;
    }
    tail.length = detail::u16(cut.offset);
    tail.next = no_segment;
    return Packet(store_, rest, std::exchange(size_, detail::u32(offset)) - offset);
}

}  // namespace pbufkit
