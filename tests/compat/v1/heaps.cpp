#include <array>
#include <cassert>
#include <pbufkit/mem/first_fit_heap.hpp>
#include <pbufkit/mem/typed_pool.hpp>
using namespace pbufkit;

constexpr FirstFitHeap::Config config{.size = 1600, .alignment = 4};
std::array<std::byte, FirstFitHeap::storage_size(config)> storage;

int main() {
    FirstFitHeap heap(storage, config);
    const Result<std::byte*> block = heap.allocate(100);
    assert(block && heap.stats().used == 108);  // With its header, as lwIP counts.
    assert(heap.allocate(5000).error() == Error::heap_full);
    assert(heap.free(*block));
    assert(heap.free(*block).error() == Error::double_free);

    TypedPool<int, 4> numbers;
    const auto handle = *numbers.make(42);  // It frees its slot when it goes.
    assert(*handle == 42 && numbers.stats().used == 1);
}
