#pragma once

#include "pbufkit/mem/first_fit_heap.hpp"
#include "pbufkit/stack/stack.hpp"

namespace pbufkit::detail {

constexpr FirstFitHeap::Config heap_config(const HostConfig& config) {
    // With an alignment of 0 the heap's storage size would wrap. The store refuses it.
    return {.size = config.heap_size, .alignment = std::max<std::size_t>(config.store.alignment, 1)};
}

constexpr std::size_t host_storage_size(const HostConfig& config) {
    return FirstFitHeap::storage_size(heap_config(config)) + Store::storage_size(config.store) +
           Stack::storage_size(config.stack);
}

/// A heap and a store in `Bytes`, with room left for a stack. As a base, it is made before that stack.
template <class Bytes>
class HostMemory {
public:
    [[nodiscard]] const FirstFitHeap& heap() const { return heap_; }

protected:
    HostMemory(const HostConfig& config, Observer* observer)
        : bytes_(host_storage_size(config)),
          heap_(part(0, FirstFitHeap::storage_size(heap_config(config))), heap_config(config)),
          store_(heap_,
                 part(FirstFitHeap::storage_size(heap_config(config)), Store::storage_size(config.store)),
                 config.store, observer) {}

    Store& own_store() { return store_; }
    std::span<std::byte> stack_storage(const HostConfig& config) {
        return part(host_storage_size(config) - Stack::storage_size(config.stack),
                    Stack::storage_size(config.stack));
    }

private:
    std::span<std::byte> part(std::size_t offset, std::size_t size) { return {bytes_.data() + offset, size}; }

    Bytes bytes_;
    FirstFitHeap heap_;
    Store store_;
};

/// What a `std::vector` is to `HostMemory`, with no heap behind it.
template <std::size_t Size>
struct FixedBytes : std::array<std::byte, Size> {
    explicit FixedBytes(std::size_t /*size*/) {}
};

}  // namespace pbufkit::detail
