#include <new>

#include "pbufkit/detail/carver.hpp"
#include "pbufkit/mem.h"
#include "pbufkit/mem/first_fit_heap.hpp"
#include "pbufkit/mem/heap_ref.hpp"
#include "pbufkit/mem/pool.hpp"
#include "pbufkit/mem/tlsf_heap.hpp"

struct pbufkit_heap {
    pbufkit::HeapRef heap;
    const pbufkit::HeapStats* stats;
};

struct pbufkit_pool {
    pbufkit::Pool pool;
};

namespace {

using pbufkit::detail::Carver;

template <class H>
pbufkit_heap* make_heap(void* storage, size_t storage_size, const typename H::Config& config) {
    Carver carver({static_cast<std::byte*>(storage), storage_size});
    void* handle = carver.room(sizeof(pbufkit_heap), alignof(pbufkit_heap));
    void* object = carver.room(sizeof(H), alignof(H));
    if (handle == nullptr || object == nullptr) return nullptr;
    H* heap = new (object) H(carver.bytes(H::storage_size(config)), config);
    return heap->stats().capacity == 0 ? nullptr : new (handle) pbufkit_heap{*heap, &heap->stats()};
}

template <class Stats>
pbufkit_stats to_c(const Stats& stats) {
    return {stats.capacity, stats.used, stats.peak, stats.failures, stats.illegal_frees};
}

}  // namespace

pbufkit_heap* pbufkit_first_fit_init(void* storage, size_t storage_size, size_t size, size_t alignment) {
    return make_heap<pbufkit::FirstFitHeap>(storage, storage_size, {.size = size, .alignment = alignment});
}

pbufkit_heap* pbufkit_tlsf_init(void* storage, size_t storage_size, size_t size, size_t alignment) {
    return make_heap<pbufkit::TlsfHeap>(storage, storage_size, {.size = size, .alignment = alignment});
}

void* pbufkit_heap_malloc(pbufkit_heap* heap, size_t size) { return *heap->heap.allocate(size); }

void* pbufkit_heap_calloc(pbufkit_heap* heap, size_t count, size_t size) {
    return *pbufkit::allocate_zeroed(heap->heap, count, size);
}

bool pbufkit_heap_trim(pbufkit_heap* heap, void* pointer, size_t size) {
    return static_cast<bool>(heap->heap.trim(pointer, size));
}

bool pbufkit_heap_free(pbufkit_heap* heap, void* pointer) {
    return static_cast<bool>(heap->heap.free(pointer));
}

struct pbufkit_stats pbufkit_heap_stats(const pbufkit_heap* heap) {
    return to_c(*heap->stats);
}

pbufkit_pool* pbufkit_pool_init(void* storage, size_t storage_size, size_t slot_size, size_t count,
                                size_t alignment) {
    const pbufkit::Pool::Config config{slot_size, count, alignment};
    Carver carver({static_cast<std::byte*>(storage), storage_size});
    void* object = carver.room(sizeof(pbufkit_pool), alignof(pbufkit_pool));
    if (object == nullptr) return nullptr;
    auto* made = new (object) pbufkit_pool{{carver.bytes(pbufkit::Pool::storage_size(config)), config}};
    return made->pool.available() == 0 ? nullptr : made;
}

void* pbufkit_pool_malloc(pbufkit_pool* pool) { return *pool->pool.allocate(); }

bool pbufkit_pool_free(pbufkit_pool* pool, void* slot) { return static_cast<bool>(pool->pool.free(slot)); }

struct pbufkit_stats pbufkit_pool_stats(const pbufkit_pool* pool) {
    return to_c(pool->pool.stats());
}
