#pragma once

#include "pbufkit/pbuf/packet.hpp"

namespace pbufkit::detail {

/// What TCP's send queue needs beyond a packet's public calls. Its blocks are packets of one segment, and a
/// slice of one may have the headroom in front of it, so that a frame needs no second block for its headers.
struct PacketAccess {
    /// Before the first segment leaves the stack, or gets another in front of it.
    static void take_back_headroom(Packet& packet) { packet.head_->has_headroom = false; }

    /// Makes a new heap block's data its tailroom. Gives what the block takes of the heap.
    static std::size_t clear(Packet& block) {
        block.head_->end = block.head_->begin;
        block.size_ = 0;
        return block.store_->heap().footprint(block.bytes_ - block.store_->prefix());
    }

    /// Whether it is a heap block that nobody else can see.
    static bool is_own_block(const Packet& block) {
        const Segment& only = *block.head_;
        return only.precedes_bytes && only.kind == Kind::heap && only.references == 1;
    }

    /// Empties such a block, and leaves `headroom` in front. Gives the room behind that.
    static std::size_t rewind(Packet& block, std::size_t headroom) {
        Segment& only = *block.head_;
        only.begin = only.end = u16(std::min<std::size_t>(block.store_->aligned(headroom), only.capacity));
        block.size_ = 0;
        return std::size_t{only.capacity} - only.begin;
    }

    /// `Packet::extend`, by as much of `count` as there is room for.
    static std::span<std::byte> extend(Packet& block, std::size_t count) {
        Segment& only = *block.head_;
        if (block.store_->why_not_writable(only) != Error::none) return {};
        const std::span room(block.bytes_ + only.end, std::min<std::size_t>(count, only.capacity - only.end));
        only.end = u16(only.end + room.size());
        block.size_ += u32(room.size());
        return room;
    }

    /// Appends a slice of `block` to `frame`, if there is a descriptor. A first slice gets the bytes in front
    /// of it if nobody else can see them, and they are at least `headroom`.
    static bool append_slice(Packet& frame, const Packet& block, std::size_t offset, std::size_t length,
                             std::size_t headroom) {
        SegmentStore& store = *block.store_;
        const Segment& only = *block.head_;
        const bool is_unshared = only.references == 1;
        if (!store.require_slice(only)) return false;
        Segment& part = store.take_slice(only, offset, length, Holder::stack);
        if (frame.head_ == nullptr) {
            if (is_unshared && only.precedes_bytes && offset == 0 && only.begin >= headroom)
                part.has_headroom = true;
            frame.store_ = &store;
            frame.bytes_ = block.bytes_;
            frame.head_ = &part;
        } else {
            frame.last().next = store.id_of(part);
        }
        frame.size_ += u32(length);
        return true;
    }
};

}  // namespace pbufkit::detail
