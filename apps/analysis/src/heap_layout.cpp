#include "analysis/heap_layout.hpp"

namespace pbufkit::app {

HeapLayout::HeapLayout(const FirstFitHeap::Config& config, std::size_t end)
    : alignment_(config.alignment),
      header_(FirstFitHeap::header_size(config)),
      smallest_block_(header_ + detail::align_up(config.min_payload, alignment_)),
      end_(end) {}

std::size_t HeapLayout::block_size(std::size_t size) const {
    return std::max(header_ + detail::align_up(size, alignment_), smallest_block_);
}

HeapLayout::Subtree HeapLayout::below(Holes::node_const_iterator node) const {
    return node == holes_.node_end() ? Subtree{} : node.get_metadata();
}

HeapLayout::Hole HeapLayout::first_fit(std::size_t size) const {
    for (auto node = holes_.node_begin(); below(node).largest >= size;) {
        const bool fits_lower = below(node.get_l_child()).largest >= size;
        if (!fits_lower && (*node)->second >= size) return **node;
        node = fits_lower ? node.get_l_child() : node.get_r_child();
    }
    return {top_, end_ - top_};
}

std::size_t HeapLayout::hole_at(std::size_t offset) const {
    if (offset == top_) return end_ - top_;
    const auto hole = holes_.lower_bound({offset, 0});
    return hole != holes_.end() && hole->first == offset ? hole->second : 0;
}

Block HeapLayout::allocate(std::size_t size) {
    const std::size_t needed = block_size(size);
    const auto [offset, room] = first_fit(needed);
    if (room < needed) return {};
    const std::size_t taken = room - needed >= smallest_block_ ? needed : room;
    if (offset == top_) {
        top_ += taken;
        extent_ = std::max(extent_, top_);
    } else {
        holes_.erase({offset, room});
        if (taken != room) holes_.insert({offset + taken, room - taken});
    }
    return latest_ = {offset, taken, true};
}

void HeapLayout::free(const Block& block) {
    latest_ = {};
    std::size_t begin = block.offset;
    std::size_t end = block.offset + block.size;
    auto after = holes_.lower_bound({begin, 0});
    if (auto before = after; after != holes_.begin() && (--before)->first + before->second == begin) {
        begin = before->first;
        after = holes_.erase(before);
    }
    if (after != holes_.end() && after->first == end) {
        end += after->second;
        holes_.erase(after);
    }
    if (end == top_) {
        top_ = begin;
    } else {
        holes_.insert({begin, end - begin});
    }
}

Block HeapLayout::trim(const Block& block, std::size_t size) {
    const std::size_t kept = block_size(size);
    const std::size_t rest = block.size - kept;
    if (rest == 0 || rest + hole_at(block.offset + block.size) < smallest_block_) return block;
    free({block.offset + kept, rest});
    return {block.offset, kept, true};
}

std::size_t HeapLayout::largest_hole(std::size_t size) const {
    const auto rest_from = [size](std::size_t offset) { return size - std::min(size, offset); };
    std::size_t largest = rest_from(latest_.offset + latest_.size > size ? latest_.offset : top_);
    for (auto node = holes_.node_begin(); node != holes_.node_end();) {
        const auto [offset, room] = **node;
        if (offset < size) {
            largest =
                std::max({largest, below(node.get_l_child()).largest, std::min(room, rest_from(offset))});
        }
        node = offset < size ? node.get_r_child() : node.get_l_child();
    }
    return std::max(largest, header_) - header_;
}

std::size_t HeapLayout::holes_before(std::size_t offset) const {
    std::size_t count = top_ < std::min(offset, end_) ? 1 : 0;
    for (auto node = holes_.node_begin(); node != holes_.node_end();) {
        const bool is_before = (*node)->first < offset;
        if (is_before) count += below(node.get_l_child()).count + 1;
        node = is_before ? node.get_r_child() : node.get_l_child();
    }
    return count;
}

}  // namespace pbufkit::app
