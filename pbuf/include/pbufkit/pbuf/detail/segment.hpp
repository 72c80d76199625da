#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <new>

#include "pbufkit/detail/align.hpp"

namespace pbufkit::detail {

/// Where a descriptor lives, in the top two bits of its id. The other bits are its offset there. An id is
/// four bytes on every target, so a 64-bit host lays packets out as a 32-bit board does.
enum class Region : std::uint32_t { pool, heap, descriptors, references };

using SegmentId = std::uint32_t;
inline constexpr SegmentId no_segment = UINT32_MAX;
inline constexpr unsigned region_shift = 30;

constexpr Region region_of(SegmentId id) { return Region{id >> region_shift}; }
constexpr std::uint32_t offset_of(SegmentId id) { return id & ((1U << region_shift) - 1); }
constexpr SegmentId make_id(Region region, std::size_t offset) {
    return static_cast<SegmentId>(region) << region_shift | static_cast<SegmentId>(offset);
}

/// A slice has the kind of its backing.
enum class Kind : std::uint8_t { pool, heap, external, read_only, borrowed };

/// Packed, because a heap's alignment may be 1.
struct [[gnu::packed]] Segment {
    SegmentId next;
    SegmentId backing;  ///< The segment that owns the bytes: this one, unless it is a slice.
    std::uint16_t begin;
    std::uint16_t end;
    std::uint16_t capacity;
    std::uint8_t references;  ///< In a backing segment: the windows on its bytes, its own included. Else 0.
    Kind kind : 5;
    /// `push` need check only `references`. A slice has this only inside the stack, and only if it was its
    /// block's one other window when it was made.
    bool has_headroom : 1 = false;
    bool precedes_bytes : 1 = false;  ///< The common case: it heads a pool buffer or a heap block.
    /// Another context may read a packet while the owner changes `references`, so that cannot tell this.
    bool is_slice : 1 = false;

    /// The first segment on a new block.
    static Segment& make_owner(void* place, SegmentId id, Kind kind, std::size_t begin, std::size_t length,
                               std::size_t capacity) {
        auto* segment = new (place) Segment;
        segment->end_chain();
        segment->backing = id;
        segment->begin = u16(begin);
        segment->end = u16(begin + length);
        segment->capacity = u16(capacity);
        // Assigned, the last two bytes would be stored one by one too.
        const Segment flags{.next = 0,
                            .backing = 0,
                            .begin = 0,
                            .end = 0,
                            .capacity = 0,
                            .references = 1,
                            .kind = kind,
                            .has_headroom = true,
                            .precedes_bytes = true};
        std::memcpy(static_cast<std::byte*>(place) + offsetof(Segment, references), &flags.references, 2);
        return *segment;
    }

    /// Assigned, GCC would store it byte by byte on ARM.
    void end_chain() { std::memcpy(static_cast<void*>(this), &no_segment, sizeof no_segment); }

    [[nodiscard]] std::size_t length() const { return std::size_t{end} - begin; }
};
static_assert(sizeof(Segment) == 16, "the size of lwIP's struct pbuf on a 32-bit target");

inline constexpr std::size_t max_segment_size = UINT16_MAX;
/// For all but `push`, which can add no more than one segment holds, and so needs no check.
inline constexpr std::uint32_t max_packet_size = UINT32_MAX - max_segment_size;

/// The descriptor of bytes that lie outside the store's regions.
struct Reference {
    Segment segment;
    std::byte* bytes = nullptr;
    void (*release)(void* context) = nullptr;
    void* context = nullptr;
};

}  // namespace pbufkit::detail
