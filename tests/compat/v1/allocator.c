/* lwipopts.h */
#include <pbufkit/mem.h>
extern struct pbufkit_heap* my_heap;
#define MEM_CUSTOM_ALLOCATOR       1
#define MEM_CUSTOM_MALLOC(size)    pbufkit_heap_malloc(my_heap, size)
#define MEM_CUSTOM_CALLOC(n, size) pbufkit_heap_calloc(my_heap, n, size)
#define MEM_CUSTOM_FREE(pointer)   pbufkit_heap_free(my_heap, pointer)

/* main.c */
static char storage[PBUFKIT_HEAP_STORAGE(16000, 4)];
struct pbufkit_heap* my_heap;

int main(void) {
    my_heap = pbufkit_tlsf_init(storage, sizeof storage, 16000, 4); /* before lwip_init */
    return MEM_CUSTOM_FREE(MEM_CUSTOM_MALLOC(100)) ? 0 : 1;
}
