#include "pbufkit/mem/size_class_heap.hpp"

#include "pbufkit/detail/carver.hpp"

namespace pbufkit {
namespace {

bool is_valid(const SizeClassHeap::Config& config) {
    std::size_t previous = 0;
    std::size_t room = detail::max_region_size / 2;  // Leaves the pools room for their links.
    for (const SizeClass& each : config.classes) {
        if (each.count == 0) continue;
        if (each.size <= previous || !detail::is_valid_geometry(each.size, config.alignment)) return false;
        const std::size_t slot = detail::align_up(std::max<std::size_t>(each.size, 32), config.alignment);
        if (each.count > room / slot) return false;
        room -= each.count * slot;
        previous = each.size;
    }
    return detail::is_valid_geometry(0, config.alignment);
}

}  // namespace

SizeClassHeap::SizeClassHeap(std::span<std::byte> storage, const Config& config) {
    if (!is_valid(config) || storage.size() < storage_size(config)) return;
    region_ = storage.first(storage_size(config));
    alignment_ = config.alignment;
    try_larger_ = config.try_larger;
    detail::Carver carver(region_);
    for (const SizeClass& each : config.classes) {
        if (each.count == 0) continue;
        const Pool::Config pool = pool_config(config, each);
        pools_[classes_++].assign(carver.bytes(Pool::storage_size(pool)), pool);
        stats_.capacity += pool.slot_size * pool.count;
    }
}

/// Where a class begins if the slots of all classes lie end to end.
std::size_t SizeClassHeap::start_of(std::size_t size_class) const {
    std::size_t start = 0;
    for (std::size_t i = 0; i < size_class; ++i) start += pools_[i].slot_size() * pools_[i].stats().capacity;
    return start;
}

Result<std::byte*> SizeClassHeap::allocate(std::size_t size) {
    if (size == 0) return Error::bad_size;
    std::size_t visited = 0;
    for (std::size_t i = 0; i < classes_ && (try_larger_ || visited == 0); ++i) {
        Pool& pool = pools_[i];
        if (size > pool.slot_size()) continue;
        ++visited;
        if (pool.available() == 0) continue;
        std::byte* slot = *pool.allocate();
        count_search(visited);
        count_allocation(pool.slot_size(), start_of(i) + (pool.index_of(slot) + 1) * pool.slot_size());
        detail::poison(slot + size, pool.slot_size() - size);
        return slot;
    }
    count_search(visited);
    return count_failure();
}

std::size_t SizeClassHeap::class_of(const void* pointer) const {
    std::size_t i = 0;
    while (i < classes_ &&
           detail::offset_from(pools_[i].region().data(), pointer) >= pools_[i].region().size()) {
        ++i;
    }
    return i;
}

Error SizeClassHeap::validate(const void* pointer) const {
    const std::size_t size_class = class_of(pointer);
    if (size_class == classes_) return Error::foreign_pointer;
    const Pool& pool = pools_[size_class];
    if (pool.holds(pointer)) return Error::none;
    return pool.index_of(pointer) < pool.stats().capacity ? Error::double_free : Error::interior_pointer;
}

Status SizeClassHeap::free(void* pointer) {
    if (pointer == nullptr) return {};
    if (const Error misuse = validate(pointer); misuse != Error::none) return refuse(misuse, pointer);
    Pool& pool = pools_[class_of(pointer)];
    stats_.used -= pool.slot_size();
    return pool.free(pointer);
}

Status SizeClassHeap::trim(void* pointer, std::size_t size) {
    if (const Error misuse = validate(pointer); misuse != Error::none) return refuse(misuse, pointer);
    const std::size_t room = footprint(pointer);
    if (size > room) return Error::bad_size;
    detail::poison(static_cast<std::byte*>(pointer) + size, room - size);
    return {};
}

std::size_t SizeClassHeap::footprint(const void* pointer) const {
    return validate(pointer) == Error::none ? pools_[class_of(pointer)].slot_size() : 0;
}

std::size_t SizeClassHeap::largest_hole() const {
    for (std::size_t i = classes_; i-- > 0;) {
        if (pools_[i].available() != 0) return pools_[i].slot_size();
    }
    return 0;
}

void SizeClassHeap::walk(BlockVisitor visit) const {
    std::size_t offset = 0;
    for (const Pool& pool : pools_) {
        pool.walk([&](const Block& slot) {
            visit({offset, slot.size, slot.used});
            offset += slot.size;
        });
    }
}

bool SizeClassHeap::check() const {
    std::size_t used = 0;
    for (const Pool& pool : pools_) {
        if (!pool.check()) return false;
        used += pool.stats().used * pool.slot_size();
    }
    return used == stats_.used;
}

}  // namespace pbufkit
