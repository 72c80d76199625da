#pragma once

#include "pbufkit/pbuf/packet.hpp"

namespace pbufkit::detail {

/// What the stack may do to a packet beyond its public calls, as it knows more about the packet.
struct PacketAccess {
    /// `Packet::push`, also into the headroom of a slice that has been given it. Null if there is no room.
    PBUFKIT_FAST_PATH static std::byte* push(Packet& packet, std::size_t count) {
        Segment* first = packet.head_;
        if (first == nullptr || count > first->begin) return nullptr;
        if (!first->has_headroom && packet.store_->why_not_writable(*first) != Error::none) return nullptr;
        first->begin = u16(first->begin - count);
        packet.size_ += u32(count);
        return packet.store_->bytes(*first) + first->begin;
    }

    /// `packet = {}`, in fewer instructions.
    PBUFKIT_INLINE static void release(Packet& packet) {
        packet.size_ = 0;
        if (packet.head_ != nullptr) packet.store_->release_chain(*std::exchange(packet.head_, nullptr));
    }

    /// `packet = std::move(other)`, if `packet` has no segments. Says whether it had none.
    PBUFKIT_INLINE static bool fill_if_vacant(Packet& packet, Packet& other) {
        if (packet.head_ != nullptr) return false;
        packet.store_ = other.store_;
        packet.size_ = std::exchange(other.size_, 0);
        packet.head_ = std::exchange(other.head_, nullptr);
        return true;
    }

    // ---- For packets that have a segment

    static std::span<const std::byte> front(const Packet& packet) {
        return packet.store_->window(*packet.head_);
    }

    /// `Packet::pull` of no more than the first segment has.
    static void pull(Packet& packet, std::size_t count) {
        packet.head_->begin = u16(packet.head_->begin + count);
        packet.size_ -= u32(count);
    }

    /// Before the packet leaves the stack.
    static void take_back_headroom(Packet& packet) { packet.head_->has_headroom = false; }

    // ---- For packets of exactly one segment

    /// Of its block in the heap.
    static std::size_t footprint(const Packet& packet) {
        return packet.head_->precedes_bytes ? packet.store_->heap().footprint(packet.head_)
                                            : packet.charge().heap_bytes;
    }

    /// Makes its data tailroom.
    static void clear(Packet& packet) {
        packet.head_->end = packet.head_->begin;
        packet.size_ = 0;
    }

    /// `Packet::extend`, by as much of `count` as there is room for.
    PBUFKIT_FLAT static std::span<std::byte> extend(Packet& packet, std::size_t count) {
        Segment& only = *packet.head_;
        if (packet.store_->why_not_writable(only) != Error::none) return {};
        const std::span room(packet.store_->bytes(only) + only.end,
                             std::min<std::size_t>(count, only.capacity - only.end));
        only.end = u16(only.end + room.size());
        packet.size_ += u32(room.size());
        return room;
    }

    /// `Packet::slice` of a range that it has, or an empty packet. If nobody else can see the bytes in front
    /// of the range, and they are at least `headroom`, the slice may have them.
    PBUFKIT_FLAT static Packet slice(const Packet& packet, std::size_t offset, std::size_t length,
                                     std::size_t headroom) {
        SegmentStore& store = *packet.store_;
        const Segment& only = *packet.head_;
        const std::uint8_t references = store.at(only.backing).references;
        if (references == UINT8_MAX || !store.descriptors().require(1)) return {};
        Segment& part = store.take_slice(only, offset, length, Holder::stack);
        part.has_headroom = only.precedes_bytes && references == 1 && offset == 0 && only.begin >= headroom;
        return {&store, &part, length};
    }
};

}  // namespace pbufkit::detail
