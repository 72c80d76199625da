#include "rig/indexed_heap.hpp"

namespace pbufkit::app {

IndexedHeap::IndexedHeap(std::span<std::byte> storage, const Config& config)
    : region_(FirstFitHeap(storage, config).region()),
      alignment_(config.alignment),
      layout_(config, region_.size()) {
    stats_.capacity = region_.size();
}

std::size_t IndexedHeap::header_of(const void* pointer) const {
    return detail::offset_from(region_.data(), pointer) - layout_.header();
}

std::size_t IndexedHeap::blocks_before(std::size_t offset) const {
    return used_.order_of_key(offset) + layout_.holes_before(offset);
}

Result<std::byte*> IndexedHeap::allocate(std::size_t size) {
    if (size == 0) return Error::bad_size;
    if (size > region_.size()) return count_failure();
    const std::size_t start = layout_.lowest_hole();
    const std::size_t skipped = blocks_before(start);
    const Block block = layout_.allocate(size);
    if (!block.used) {
        // The walk gives up where the payload alone would reach the heap's end.
        const std::size_t payload = layout_.block_size(size) - layout_.header();
        count_search(blocks_before(std::max(start, region_.size() - payload)) - skipped);
        return count_failure();
    }
    used_[block.offset] = block.size;
    count_search(blocks_before(block.offset) + 1 - skipped);
    count_allocation(block.size, block.offset + block.size);
    return region_.data() + block.offset + layout_.header();
}

Status IndexedHeap::free(void* pointer) {
    const auto block = used_.find(header_of(pointer));
    if (block == used_.end())
        return pointer == nullptr ? Error::none : refuse(Error::foreign_pointer, pointer);
    layout_.free({block->first, block->second});
    stats_.used -= block->second;
    used_.erase(block);
    return {};
}

Status IndexedHeap::trim(void* pointer, std::size_t size) {
    const auto block = used_.find(header_of(pointer));
    if (block == used_.end()) return refuse(Error::foreign_pointer, pointer);
    if (size > block->second - layout_.header()) return Error::bad_size;
    const std::size_t kept = layout_.trim({block->first, block->second, true}, size).size;
    stats_.used -= block->second - kept;
    block->second = kept;
    return {};
}

std::size_t IndexedHeap::footprint(const void* pointer) const {
    const auto block = used_.find(header_of(pointer));
    return block == used_.end() ? 0 : block->second;
}

void IndexedHeap::walk(BlockVisitor visit) const {
    std::size_t at = 0;
    for (const auto& [offset, size] : used_) {
        if (offset != at) visit({at, offset - at, false});
        visit({offset, size, true});
        at = offset + size;
    }
    if (at != region_.size()) visit({at, region_.size() - at, false});
}

bool IndexedHeap::check() const {
    std::size_t count = 0;
    std::size_t used = 0;
    walk([&](const Block& block) {
        ++count;
        if (block.used) used += block.size;
    });
    return used == stats_.used && count == blocks_before(region_.size());
}

}  // namespace pbufkit::app
