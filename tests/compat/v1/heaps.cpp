#include <array>
#include <cstdio>
#include <pbufkit/mem/first_fit_heap.hpp>
#include <pbufkit/mem/typed_pool.hpp>
using namespace pbufkit;

constexpr FirstFitHeap::Config config{.size = 1600, .alignment = 4};
std::array<std::byte, FirstFitHeap::storage_size(config)> storage;

int main() {
    FirstFitHeap heap(storage, config);
    std::byte* block = heap.allocate(100).value();
    std::printf("%zu\n", heap.stats().used);       // 108: with its header, as lwIP counts
    std::puts(name(heap.allocate(5000).error()));  // heap_full
    if (!heap.free(block)) return 1;
    std::puts(name(heap.free(block).error()));     // double_free

    TypedPool<int, 4> numbers;
    const auto handle = numbers.make(42).value();  // It frees its slot when it goes.
    return *handle == 42 ? 0 : 1;
}
