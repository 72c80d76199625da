#pragma once

#include "analysis/heap_layout.hpp"

namespace pbufkit::app {

/// A `Heap` with the offsets, failures and statistics of `FirstFitHeap`. It finds a hole in an index, and
/// works out how many blocks the walk would have visited.
class IndexedHeap : public detail::HeapCounters {
public:
    using Config = FirstFitHeap::Config;

    static constexpr std::size_t storage_size(const Config& config) {
        return FirstFitHeap::storage_size(config);
    }

    IndexedHeap(std::span<std::byte> storage, const Config& config);

    Result<std::byte*> allocate(std::size_t size);
    Status free(void* pointer);
    Status trim(void* pointer, std::size_t size);

    [[nodiscard]] std::size_t footprint(const void* pointer) const;
    [[nodiscard]] std::size_t largest_hole() const { return layout_.largest_hole(region_.size()); }
    [[nodiscard]] std::size_t alignment() const { return alignment_; }
    [[nodiscard]] std::span<std::byte> region() const { return region_; }
    void walk(BlockVisitor visit) const;
    [[nodiscard]] bool check() const;

private:
    [[nodiscard]] std::size_t header_of(const void* pointer) const;
    /// Both used and free ones.
    [[nodiscard]] std::size_t blocks_before(std::size_t offset) const;

    std::span<std::byte> region_;
    std::size_t alignment_;
    HeapLayout layout_;
    /// The size of each used block, by its offset.
    __gnu_pbds::tree<std::size_t, std::size_t, std::less<>, __gnu_pbds::rb_tree_tag,
                     __gnu_pbds::tree_order_statistics_node_update>
        used_;
};

}  // namespace pbufkit::app
