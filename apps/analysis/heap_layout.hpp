#pragma once

#include <map>
#include <set>

#include "pbufkit/mem/first_fit_heap.hpp"

namespace pbufkit::app {

/// The placement of `FirstFitHeap` in a heap with no end, without the bytes. That heap walks every block to
/// find a hole, as lwIP's does, which thousands of connections would make quadratic; this one indexes its
/// holes.
class HeapLayout {
public:
    /// `config.size` only decides how wide the headers are.
    explicit HeapLayout(const FirstFitHeap::Config& config);

    Block allocate(std::size_t size);
    void free(const Block& block);

    [[nodiscard]] std::size_t extent() const { return extent_; }
    [[nodiscard]] std::size_t header() const { return header_; }
    /// The largest request that would succeed if the heap ended at `size`.
    [[nodiscard]] std::size_t largest_hole(std::size_t size) const;

private:
    using Holes = std::map<std::size_t, std::size_t>;

    void add_hole(std::size_t offset, std::size_t size);
    std::size_t remove_hole(Holes::iterator hole);

    std::size_t alignment_;
    std::size_t header_;
    std::size_t smallest_block_;
    Holes size_at_;
    std::map<std::size_t, std::set<std::size_t>> offsets_by_size_;
    std::size_t top_ = 0;  // Everything from here on is free.
    std::size_t extent_ = 0;
};

}  // namespace pbufkit::app
