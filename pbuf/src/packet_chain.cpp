// The members of Packet that change or inspect windows and links. None touches payload bytes.
#include "pbufkit/pbuf/packet.hpp"

namespace pbufkit {

using detail::no_segment;
using detail::Segment;

Segment& Packet::last() const {
    Segment* segment = head_;
    while (segment->next != no_segment) segment = &store_->at(segment->next);
    return *segment;
}

Packet::Position Packet::end_of_first(std::size_t size) const {
    Segment* segment = head_;
    for (; size > segment->length(); segment = &store_->at(segment->next)) size -= segment->length();
    return {*segment, size};
}

std::size_t Packet::segment_count() const {
    std::size_t count = 0;
    for (const Segment* segment = head_; segment != nullptr; segment = store_->after(*segment)) ++count;
    return count;
}

std::size_t Packet::tailroom() const {
    if (head_ == nullptr) return 0;
    const Segment& tail = last();
    return store_->why_not_writable(tail) == Error::none ? std::size_t{tail.capacity} - tail.end : 0;
}

bool Packet::is_borrowed() const {
    for (const Segment* segment = head_; segment != nullptr; segment = store_->after(*segment)) {
        if (segment->kind == detail::Kind::borrowed) return true;
    }
    return false;
}

Charge Packet::charge() const {
    Charge total;
    for (const Segment* segment = head_; segment != nullptr; segment = store_->after(*segment)) {
        total = total + store_->charge(*segment);
    }
    return total;
}

Status Packet::drop_segments(std::size_t count) {
    if (count > size_) return Error::out_of_range;
    while (head_ != nullptr && count >= head_->length() && head_->next != no_segment) {
        count -= head_->length();
        size_ -= detail::u32(head_->length());
        Segment& emptied = *head_;
        set_head(store_->at(emptied.next));
        emptied.end_chain();
        store_->release_chain(emptied);
    }
    return pull(count);
}

Result<std::span<std::byte>> Packet::extend(std::size_t count) {
    if (head_ == nullptr) return Error::no_room;
    Segment& tail = last();
    if (const Error error = store_->why_not_writable(tail); error != Error::none) return error;
    if (count > std::size_t{tail.capacity} - tail.end) return Error::no_room;
    if (size_ > detail::max_packet_size - count) return Error::no_room;
    tail.end = detail::u16(tail.end + count);
    size_ += detail::u32(count);
    return store_->window(tail).last(count);
}

/// Ends the chain after `size` bytes, and gives the segments that followed.
Segment* Packet::cut_behind(std::size_t size) {
    const Position cut = end_of_first(size);
    Segment* rest = store_->after(cut.segment);
    cut.segment.end = detail::u16(cut.segment.begin + cut.offset);
    cut.segment.end_chain();
    return rest;
}

Status Packet::cut_at(std::size_t size) {
    if (size > size_) return Error::out_of_range;
    size_ = detail::u32(size);
    if (Segment* rest = cut_behind(size)) store_->release_chain(*rest);
    return {};
}

void Packet::shrink_to_fit() {
    if (head_ != nullptr) store_->shrink_to_fit(last());
}

Status Packet::append(Packet&& tail) {
    if (&tail == this) return Error::shared;
    if (tail.head_ == nullptr) return {};
    if (head_ == nullptr) {
        *this = std::move(tail);
        return {};
    }
    if (tail.store_ != store_) return Error::wrong_store;
    if (std::uint64_t{size_} + tail.size_ > detail::max_packet_size) return Error::bad_size;
    last().next = store_->id_of(*std::exchange(tail.head_, nullptr));
    size_ += std::exchange(tail.size_, 0);
    return {};
}

Status Packet::prepend(Packet&& front) {
    const Status joined = front.append(std::move(*this));
    if (joined) *this = std::move(front);
    return joined;
}

Result<Packet> Packet::slice(std::size_t offset, std::size_t length, Holder holder, Caller caller) const {
    if (!contains(offset, length)) return Error::out_of_range;
    if (length == 0) return Packet{};
    std::size_t parts = 0;
    for_each_part(offset, length, [&](const Segment&, std::size_t, std::size_t) { ++parts; });
    if (const Status enough = store_->descriptors().require(parts); !enough) return enough.error();

    Packet slice(store_, nullptr, nullptr, length);
    Segment* tail = nullptr;
    bool counted = true;
    for_each_part(offset, length, [&](const Segment& segment, std::size_t skip, std::size_t count) {
        counted = counted && store_->at(segment.backing).references != UINT8_MAX;
        if (!counted) return;
        Segment& part = store_->take_slice(segment, skip, count, holder);
        if (tail == nullptr) {
            slice.set_head(part);
        } else {
            tail->next = store_->id_of(part);
        }
        tail = &part;
    });
    if (!counted) return Error::too_many_references;
    store_->note_site(slice.head_, holder, caller);
    return slice;
}

/// Sees to it that a segment begins at `offset`. The one before it is left too long, for `cut_behind`.
Status Packet::begin_segment_at(std::size_t offset, Holder holder, Caller caller) {
    if (offset > size_) return Error::out_of_range;
    if (offset == 0 || offset == size_) return {};
    const auto [segment, kept] = end_of_first(offset);
    if (kept == segment.length()) return {};
    if (const Status possible = store_->require_slice(segment); !possible) return possible;
    Segment& slice = store_->take_slice(segment, kept, segment.length() - kept, holder);
    store_->note_site(&slice, holder, caller);
    slice.next = segment.next;
    segment.next = store_->id_of(slice);
    return {};
}

Result<Packet> Packet::split(std::size_t offset, Holder holder, Caller caller) {
    Result<Packet> rest = begin_segment_at(offset, holder, caller).error();
    if (!rest || offset == size_) return rest;
    rest->store_ = store_;
    rest->set_head(offset == 0 ? *std::exchange(head_, nullptr) : *cut_behind(offset));
    rest->size_ = std::exchange(size_, detail::u32(offset)) - detail::u32(offset);
    return rest;
}

}  // namespace pbufkit
