#include "pbufkit/mem/libc_heap.hpp"

#include <cstdlib>

#include "pbufkit/detail/align.hpp"
#include "pbufkit/detail/poison.hpp"

namespace pbufkit {

LibcHeap::LibcHeap(const Config& config) {
    if (!detail::is_valid_geometry(config.size, config.alignment)) return;
    alignment_ = config.alignment;
    stats_.capacity = detail::align_up(config.size, alignment_);
}

LibcHeap::~LibcHeap() {
    for (const auto& [block, size] : blocks_) std::free(block);
}

Result<std::byte*> LibcHeap::allocate(std::size_t size) {
    if (size == 0) return Error::bad_size;
    if (size > largest_hole()) return count_failure();
    const std::size_t rounded = detail::align_up(size, alignment_);
    void* block = nullptr;
    if (posix_memalign(&block, std::max(alignment_, sizeof(void*)), rounded) != 0) return count_failure();
    blocks_.emplace(block, rounded);
    count_allocation(rounded, stats_.used + rounded);
    auto* start = static_cast<std::byte*>(block);
    detail::poison(start + size, rounded - size);
    return start;
}

Error LibcHeap::diagnose(void* pointer) const {
    if (auto above = blocks_.upper_bound(pointer); above != blocks_.begin()) {
        const auto& [block, size] = *--above;
        if (detail::offset_from(block, pointer) < size) return Error::interior_pointer;
    }
    const bool was_freed = std::find(recently_freed_.begin(), recently_freed_.end(),
                                     detail::address_of(pointer)) != recently_freed_.end();
    return was_freed && pointer != nullptr ? Error::double_free : Error::foreign_pointer;
}

Status LibcHeap::free(void* pointer) {
    if (pointer == nullptr) return {};
    const auto block = blocks_.find(pointer);
    if (block == blocks_.end()) return refuse(diagnose(pointer), pointer);
    stats_.used -= block->second;
    blocks_.erase(block);
    recently_freed_[frees_++ % recently_freed_.size()] = detail::address_of(pointer);
    std::free(pointer);
    return {};
}

Status LibcHeap::trim(void* pointer, std::size_t size) {
    const std::size_t room = footprint(pointer);
    if (room == 0) return refuse(diagnose(pointer), pointer);
    if (size > room) return Error::bad_size;
    detail::poison(static_cast<std::byte*>(pointer) + size, room - size);
    return {};
}

std::size_t LibcHeap::footprint(const void* pointer) const {
    const auto block = blocks_.find(pointer);
    return block == blocks_.end() ? 0 : block->second;
}

void LibcHeap::walk(BlockVisitor visit) const {
    std::size_t offset = 0;
    for (const auto& [block, size] : blocks_) visit({std::exchange(offset, offset + size), size, true});
    if (largest_hole() != 0) visit({offset, largest_hole(), false});
}

bool LibcHeap::check() const {
    std::size_t used = 0;
    for (const auto& [block, size] : blocks_) used += size;
    return used == stats_.used && used <= stats_.capacity;
}

}  // namespace pbufkit
