#include <string.h>

#include "pbufkit/mem.h"

#define CHECK(condition) \
    if (!(condition)) return __LINE__

static int check_heap(struct pbufkit_heap* heap) {
    CHECK(heap != NULL);
    char* block = pbufkit_heap_calloc(heap, 10, 10);
    CHECK(block != NULL && block[99] == 0 && pbufkit_heap_stats(heap).used == 108);
    CHECK(pbufkit_heap_trim(heap, block, 20) && pbufkit_heap_stats(heap).used == 28);
    CHECK(pbufkit_heap_malloc(heap, 5000) == NULL && pbufkit_heap_stats(heap).failures == 1);
    CHECK(pbufkit_heap_free(heap, block) && !pbufkit_heap_free(heap, block));
    CHECK(pbufkit_heap_stats(heap).used == 0 && pbufkit_heap_stats(heap).illegal_frees == 1);
    return 0;
}

static int check_pool(struct pbufkit_pool* pool) {
    CHECK(pool != NULL);
    void* slot = pbufkit_pool_malloc(pool);
    CHECK(slot != NULL && pbufkit_pool_malloc(pool) == NULL);
    CHECK(pbufkit_pool_free(pool, slot) && !pbufkit_pool_free(pool, slot));
    CHECK(pbufkit_pool_stats(pool).peak == 1);
    return 0;
}

/* Under AddressSanitizer, any poison that is left behind ends the program. */
static int check_reuse(void) {
    static char storage[PBUFKIT_HEAP_STORAGE(1600, 4)];
    CHECK(pbufkit_pool_init(storage, sizeof storage, 30, 20, 4) != NULL);
    CHECK(pbufkit_first_fit_init(storage, sizeof storage, 1600, 4) != NULL);
    struct pbufkit_heap* heap = pbufkit_tlsf_init(storage, sizeof storage, 1600, 4);
    const int line = check_heap(heap);
    pbufkit_heap_end(heap);
    memset(storage, 0, sizeof storage);
    pbufkit_pool_end(pbufkit_pool_init(storage, sizeof storage, 30, 20, 4));
    memset(storage, 0, sizeof storage);
    return line;
}

static int check_on_call_stack(void) {
    char storage[PBUFKIT_HEAP_STORAGE(1600, 4)];
    const int line = check_heap(pbufkit_first_fit_init(storage, sizeof storage, 1600, 4));
    memset(storage, 0, sizeof storage); /* As the next function would, with no call that ends the heap. */
    return line;
}

/* Gives the line of a check that failed, or 0. */
int check_c_interface(void) {
    static char first_fit[PBUFKIT_HEAP_STORAGE(1600, 4)];
    static char tlsf[PBUFKIT_HEAP_STORAGE(1600, 4)];
    static char slots[PBUFKIT_POOL_STORAGE(30, 1, 8)];
    CHECK(pbufkit_first_fit_init(first_fit, 1600, 1600, 4) == NULL);
    CHECK(pbufkit_pool_init(slots, sizeof slots, 30, 1, 3) == NULL);
    int line = check_heap(pbufkit_first_fit_init(first_fit, sizeof first_fit, 1600, 4));
    if (line == 0) line = check_heap(pbufkit_tlsf_init(tlsf, sizeof tlsf, 1600, 4));
    if (line == 0) line = check_reuse();
    if (line == 0) line = check_on_call_stack();
    return line != 0 ? line : check_pool(pbufkit_pool_init(slots, sizeof slots, 30, 1, 8));
}
