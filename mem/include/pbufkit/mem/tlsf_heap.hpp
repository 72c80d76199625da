// Two-level segregated fit (Masmano et al., 2004): allocate, free and trim in constant time.
//
//     | index | header | payload | header | hole: its list links | ... | end marker |
//
// Holes are listed by size class: one level for each power of two, each cut into 16 steps. Two bitmaps say
// which lists have holes, so a search is two bit scans.
#pragma once

#include "pbufkit/detail/align.hpp"
#include "pbufkit/mem/detail/heap_counters.hpp"

namespace pbufkit {

/// A pointer into a block whose preceding bytes mimic a header, links included, can pass for a block.
class TlsfHeap : public detail::HeapCounters {
public:
    struct Config {
        std::size_t size = 0;       ///< Includes the index: 68 bytes for each doubling above 32 bytes.
        std::size_t alignment = 4;  ///< A power of two; less than 4 counts as 4.
    };

    static constexpr std::size_t storage_size(const Config& config) {
        return config.size + std::max<std::size_t>(config.alignment, 4) - 1;
    }

    /// With too little storage, no room beside the index or an impossible configuration the capacity is 0.
    TlsfHeap(std::span<std::byte> storage, const Config& config);
    ~TlsfHeap();

    Result<std::byte*> allocate(std::size_t size);
    Status free(void* pointer);
    Status trim(void* pointer, std::size_t size);

    [[nodiscard]] std::size_t footprint(const void* pointer) const;
    [[nodiscard]] std::size_t largest_hole() const;
    [[nodiscard]] std::size_t alignment() const { return alignment_; }
    [[nodiscard]] std::span<std::byte> region() const { return {base_, stats_.capacity}; }
    void walk(BlockVisitor visit) const;
    [[nodiscard]] bool check() const;

private:
    using Offset = std::uint32_t;

    [[nodiscard]] Offset load(Offset at) const;
    void store(Offset at, Offset value);
    [[nodiscard]] Offset size_of(Offset block) const;
    [[nodiscard]] bool is_free(Offset block) const;
    [[nodiscard]] Offset block_for(std::size_t size) const;
    [[nodiscard]] Offset first_list_above(Offset list) const;
    [[nodiscard]] Result<Offset> locate(const void* pointer) const;
    [[nodiscard]] bool check_lists(std::size_t holes) const;
    void make_hole(Offset block, Offset size);
    void unlist(Offset block, Offset list);
    Offset absorb(Offset block);

    std::byte* base_ = nullptr;
    Offset* heads_ = nullptr;      // The first hole of each list, or 0.
    Offset* step_maps_ = nullptr;  // For each level, the steps that have holes.
    Offset level_map_ = 0;
    Offset lists_ = 0;
    Offset first_ = 0;
    Offset end_ = 0;
    Offset header_ = 0;
    Offset min_block_ = 0;
    Offset alignment_ = 4;
};

}  // namespace pbufkit
