#include <pbufkit/mem.h>

static char storage[PBUFKIT_HEAP_STORAGE(16000, 4)];

int main(void) {
    struct pbufkit_heap* heap = pbufkit_tlsf_init(storage, sizeof storage, 16000, 4);
    void* block = pbufkit_heap_malloc(heap, 100);
    return pbufkit_heap_free(heap, block) ? 0 : 1;
}
