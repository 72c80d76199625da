/* pbufkit's heaps and pools for C. Each lives wholly in the storage that you give it. None locks.
 * For lwIP's heap, include pbufkit/lwip_heap.h instead.
 */
#ifndef PBUFKIT_MEM_H
#define PBUFKIT_MEM_H

/* NOLINTBEGIN(modernize-deprecated-headers): this is C. */
#include <stdbool.h>
#include <stddef.h>
/* NOLINTEND(modernize-deprecated-headers) */

#ifdef __cplusplus
extern "C" {
#endif

struct pbufkit_heap;
struct pbufkit_pool;

/* Bytes for a heap, slots for a pool. */
struct pbufkit_stats {
    size_t capacity;
    size_t used;
    size_t peak;
    size_t failures;
    size_t illegal_frees;
};

/* Storage that is enough for a heap of `size` bytes, or a pool of `count` slots. */
#define PBUFKIT_HEAP_STORAGE(size, alignment) ((size) + 3 * (alignment) + 48 * sizeof(void*))
#define PBUFKIT_POOL_STORAGE(slot_size, count, alignment) \
    ((count) * ((slot_size) + (alignment) + 20) + (alignment) + 24 * sizeof(void*))

/* These return NULL if the storage is too small or the alignment is no power of two. */
struct pbufkit_heap* pbufkit_first_fit_init(void* storage, size_t storage_size, size_t size,
                                            size_t alignment);
struct pbufkit_heap* pbufkit_tlsf_init(void* storage, size_t storage_size, size_t size, size_t alignment);
/* The same with the blocks elsewhere: in `size` bytes from the first address at `region` that has the
 * alignment, or 4 if that is more. `storage` needs PBUFKIT_HEAP_STORAGE(0, 4) bytes. */
struct pbufkit_heap* pbufkit_tlsf_init_at(void* storage, size_t storage_size, void* region, size_t size,
                                          size_t alignment);
struct pbufkit_pool* pbufkit_pool_init(void* storage, size_t storage_size, size_t slot_size, size_t count,
                                       size_t alignment);

/* Allocations return NULL on failure. Free and trim return false for a bad pointer, and change nothing. */
void* pbufkit_heap_malloc(struct pbufkit_heap* heap, size_t size);
void* pbufkit_heap_calloc(struct pbufkit_heap* heap, size_t count, size_t size);
bool pbufkit_heap_trim(struct pbufkit_heap* heap, void* pointer, size_t size);
bool pbufkit_heap_free(struct pbufkit_heap* heap, void* pointer);
struct pbufkit_stats pbufkit_heap_stats(const struct pbufkit_heap* heap);

void* pbufkit_pool_malloc(struct pbufkit_pool* pool);
bool pbufkit_pool_free(struct pbufkit_pool* pool, void* slot);
struct pbufkit_stats pbufkit_pool_stats(const struct pbufkit_pool* pool);

/* These end a heap or pool and all its blocks, so that the storage can serve another purpose. NULL is
 * allowed. */
void pbufkit_heap_end(struct pbufkit_heap* heap);
void pbufkit_pool_end(struct pbufkit_pool* pool);

#ifdef __cplusplus
}
#endif

#endif
