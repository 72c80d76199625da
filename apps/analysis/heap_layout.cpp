#include "analysis/heap_layout.hpp"

namespace pbufkit::app {

HeapLayout::HeapLayout(const FirstFitHeap::Config& config)
    : alignment_(config.alignment),
      header_(FirstFitHeap::header_size(config)),
      smallest_block_(header_ + detail::align_up(config.min_payload, alignment_)) {}

void HeapLayout::add_hole(std::size_t offset, std::size_t size) {
    size_at_[offset] = size;
    offsets_by_size_[size].insert(offset);
}

std::size_t HeapLayout::remove_hole(Holes::iterator hole) {
    const auto [offset, size] = *hole;
    size_at_.erase(hole);
    const auto same_size = offsets_by_size_.find(size);
    same_size->second.erase(offset);
    if (same_size->second.empty()) offsets_by_size_.erase(same_size);
    return size;
}

Block HeapLayout::allocate(std::size_t size) {
    Block block{top_, std::max(header_ + detail::align_up(size, alignment_), smallest_block_), true};
    for (auto fitting = offsets_by_size_.lower_bound(block.size); fitting != offsets_by_size_.end();
         ++fitting) {
        block.offset = std::min(block.offset, *fitting->second.begin());
    }
    if (block.offset == top_) {
        top_ += block.size;
        extent_ = std::max(extent_, top_);
    } else if (const std::size_t hole = remove_hole(size_at_.find(block.offset));
               hole - block.size >= smallest_block_) {
        add_hole(block.offset + block.size, hole - block.size);
    } else {
        block.size = hole;
    }
    return block;
}

void HeapLayout::free(const Block& block) {
    std::size_t begin = block.offset;
    std::size_t end = block.offset + block.size;
    if (const auto after = size_at_.find(end); after != size_at_.end()) end += remove_hole(after);
    if (auto before = size_at_.lower_bound(begin); before != size_at_.begin()) {
        --before;
        if (before->first + before->second == begin) begin -= remove_hole(before);
    }
    if (end == top_) {
        top_ = begin;
    } else {
        add_hole(begin, end - begin);
    }
}

std::size_t HeapLayout::largest_hole(std::size_t size) const {
    const std::size_t inside = offsets_by_size_.empty() ? 0 : offsets_by_size_.rbegin()->first;
    return std::max({inside, size - std::min(size, top_), header_}) - header_;
}

}  // namespace pbufkit::app
