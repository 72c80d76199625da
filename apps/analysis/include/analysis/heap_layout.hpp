#pragma once

#include <ext/pb_ds/assoc_container.hpp>
#include <ext/pb_ds/tree_policy.hpp>

#include "pbufkit/mem/first_fit_heap.hpp"

namespace pbufkit::app {

/// The placement of `FirstFitHeap`, without the bytes. That heap walks every block to find a hole, as lwIP's
/// does, which is quadratic in a run with many blocks. Here each call takes logarithmic time.
class HeapLayout {
public:
    static constexpr std::size_t endless = SIZE_MAX / 2;

    /// The heap stops at `end`. `config.size` only decides how wide the headers are.
    explicit HeapLayout(const FirstFitHeap::Config& config, std::size_t end = endless);

    /// The block is not `used` if no hole takes it.
    Block allocate(std::size_t size);
    void free(const Block& block);
    /// Gives what remains of the block, which must have room for `size`.
    Block trim(const Block& block, std::size_t size);

    [[nodiscard]] std::size_t extent() const { return extent_; }
    [[nodiscard]] std::size_t header() const { return header_; }
    /// The bytes that a request needs, with its header.
    [[nodiscard]] std::size_t block_size(std::size_t size) const;
    /// The largest request that would succeed if the heap ended at `size`. Such a heap would have
    /// refused the latest block, if that reaches further.
    [[nodiscard]] std::size_t largest_hole(std::size_t size) const;
    /// Where lwIP's search begins. It is the heap's end if there is no hole.
    [[nodiscard]] std::size_t lowest_hole() const { return holes_.empty() ? top_ : holes_.begin()->first; }
    [[nodiscard]] std::size_t holes_before(std::size_t offset) const;

private:
    using Hole = std::pair<std::size_t, std::size_t>;  // Its offset and its size.

    struct Subtree {
        std::size_t count = 0;
        std::size_t largest = 0;
    };

    /// The tree calls this to keep each node's `Subtree` up to date.
    template <class ConstNode, class Node, class Compare, class Allocator>
    struct Summarise {
        using metadata_type =
            Subtree;  // NOLINT(readability-identifier-naming): the tree looks for this name.

        void operator()(Node node, ConstNode none) const {
            Subtree all{1, (*node)->second};
            for (const ConstNode child : {node.get_l_child(), node.get_r_child()}) {
                if (child == none) continue;
                all.count += child.get_metadata().count;
                all.largest = std::max(all.largest, child.get_metadata().largest);
            }
            const_cast<Subtree&>(node.get_metadata()) = all;
        }
    };

    using Holes =
        __gnu_pbds::tree<Hole, __gnu_pbds::null_type, std::less<>, __gnu_pbds::rb_tree_tag, Summarise>;

    [[nodiscard]] Subtree below(Holes::node_const_iterator node) const;
    /// The lowest hole of at least `size` bytes, or else all that lies above the last block.
    [[nodiscard]] Hole first_fit(std::size_t size) const;
    /// The size of the hole that begins at `offset`, or 0.
    [[nodiscard]] std::size_t hole_at(std::size_t offset) const;

    std::size_t alignment_;
    std::size_t header_;
    std::size_t smallest_block_;
    std::size_t end_;
    Holes holes_;          // Those below `top_`.
    std::size_t top_ = 0;  // Everything from here on is free.
    std::size_t extent_ = 0;
    Block latest_;  // Until something is freed.
};

}  // namespace pbufkit::app
