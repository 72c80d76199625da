/* pbufkit's TLSF heap in place of lwIP's own, for lwIP 2.2.1 and later. It has MEM_SIZE bytes, follows
 * MEM_ALIGNMENT and LWIP_RAM_HEAP_POINTER, and locks with SYS_ARCH_PROTECT.
 *
 *     // In lwipopts.h
 *     #include <pbufkit/lwip_heap.h>
 *
 *     // In one C or C++ file of yours
 *     #include <lwip/sys.h>
 *     PBUFKIT_DEFINE_LWIP_HEAP
 */
#ifndef PBUFKIT_LWIP_HEAP_H
#define PBUFKIT_LWIP_HEAP_H

#include <lwip/init.h>
#include <string.h>

#include "pbufkit/mem.h"

/* A file that includes lwip/init.h first gets here before that has named the version. lwIP's mem.c does not.
 */
#if defined(LWIP_VERSION_MAJOR) && \
    LWIP_VERSION_MAJOR * 10000 + LWIP_VERSION_MINOR * 100 + LWIP_VERSION_REVISION < 20201
#error "pbufkit/lwip_heap.h needs lwIP 2.2.1 or later. Older releases would ignore it."
#endif

/* With SYS_LIGHTWEIGHT_PROT 0 there is no lock. Define this as 1 if only one thread ever calls lwIP. */
#ifndef PBUFKIT_LWIP_ONE_THREAD
#define PBUFKIT_LWIP_ONE_THREAD 0
#endif

/* lwipopts.h may define this macro further down, and then hides the constant. A macro cannot use #ifdef. */
#ifndef LWIP_RAM_HEAP_POINTER
enum { LWIP_RAM_HEAP_POINTER = 0 };
#endif
#define PBUFKIT_LWIP_QUOTE(...) #__VA_ARGS__
#define PBUFKIT_LWIP_EXPANSION(macro) PBUFKIT_LWIP_QUOTE(macro)
/* A constant expression. For a definition as long as the macro's name it is false, which only declares an
 * array that is never used. */
#define PBUFKIT_LWIP_HEAP_IS_PLACED \
    (sizeof PBUFKIT_LWIP_EXPANSION(LWIP_RAM_HEAP_POINTER) != sizeof "LWIP_RAM_HEAP_POINTER")

#define MEM_CUSTOM_ALLOCATOR 1
#define MEM_CUSTOM_MALLOC pbufkit_lwip_malloc
#define MEM_CUSTOM_CALLOC pbufkit_lwip_calloc
#define MEM_CUSTOM_FREE pbufkit_lwip_free

#ifdef __cplusplus
extern "C" {
#endif

void* pbufkit_lwip_malloc(size_t size);
/* A pointer that is no live block is refused, counted, and reported through LWIP_ASSERT. */
void pbufkit_lwip_free(void* pointer);
struct pbufkit_stats pbufkit_lwip_stats(void);

static inline void* pbufkit_lwip_calloc(size_t count, size_t size) {
    const size_t total = size != 0 && count > (size_t)-1 / size ? (size_t)-1 : count * size;
    void* block = pbufkit_lwip_malloc(total);
    return block != NULL ? memset(block, 0, total) : NULL;
}

#ifdef __cplusplus
}
#endif

/* With a custom allocator lwIP takes no lock and has no call to start it. So each call locks, and the first
 * makes the heap. Every call takes a bounded time, so masking interrupts for it is harmless. */
#define PBUFKIT_LWIP_LOCKED(statement)                                              \
    do {                                                                            \
        SYS_ARCH_DECL_PROTECT(level);                                               \
        SYS_ARCH_PROTECT(level);                                                    \
        if (pbufkit_lwip_heap == NULL) pbufkit_lwip_heap = pbufkit_lwip_start();    \
        if (pbufkit_lwip_heap != NULL) (statement);                                 \
        SYS_ARCH_UNPROTECT(level);                                                  \
        LWIP_ASSERT("MEM_SIZE is too small for a heap", pbufkit_lwip_heap != NULL); \
    } while (0)

/* The storage is declared as lwIP declares its own, so a port that places that in DMA memory places this too.
 * The heap's own variables stay out of it, so it takes no more room at LWIP_RAM_HEAP_POINTER than lwIP's. */
#define PBUFKIT_DEFINE_LWIP_HEAP                                                                       \
    typedef char pbufkit_needs_SYS_LIGHTWEIGHT_PROT_with_threads                                       \
        [NO_SYS || SYS_LIGHTWEIGHT_PROT || PBUFKIT_LWIP_ONE_THREAD ? 1 : -1];                          \
    typedef char pbufkit_needs_MEM_LIBC_MALLOC_0[MEM_LIBC_MALLOC ? -1 : 1];                            \
    LWIP_DECLARE_MEMORY_ALIGNED(pbufkit_lwip_storage,                                                  \
                                (PBUFKIT_LWIP_HEAP_IS_PLACED ? 1 : (MEM_SIZE) + (MEM_ALIGNMENT) + 3)); \
    static struct pbufkit_heap* pbufkit_lwip_heap;                                                     \
    static struct pbufkit_heap* pbufkit_lwip_start(void) {                                             \
        static char variables[PBUFKIT_HEAP_STORAGE(0, 4)];                                             \
        void* const place = (void*)(size_t)(LWIP_RAM_HEAP_POINTER);                                    \
        void* const region =                                                                           \
            PBUFKIT_LWIP_HEAP_IS_PLACED || place != NULL ? place : (void*)pbufkit_lwip_storage;        \
        return pbufkit_tlsf_init_at(variables, sizeof variables, region, MEM_SIZE, MEM_ALIGNMENT);     \
    }                                                                                                  \
    void* pbufkit_lwip_malloc(size_t size) {                                                           \
        void* block = NULL;                                                                            \
        PBUFKIT_LWIP_LOCKED(block = pbufkit_heap_malloc(pbufkit_lwip_heap, size));                     \
        return block;                                                                                  \
    }                                                                                                  \
    void pbufkit_lwip_free(void* pointer) {                                                            \
        bool was_live = false;                                                                         \
        PBUFKIT_LWIP_LOCKED(was_live = pbufkit_heap_free(pbufkit_lwip_heap, pointer));                 \
        LWIP_ASSERT("mem_free: no live block of the heap", was_live);                                  \
        (void)was_live;                                                                                \
    }                                                                                                  \
    struct pbufkit_stats pbufkit_lwip_stats(void) {                                                    \
        struct pbufkit_stats stats = {0, 0, 0, 0, 0};                                                  \
        PBUFKIT_LWIP_LOCKED(stats = pbufkit_heap_stats(pbufkit_lwip_heap));                            \
        return stats;                                                                                  \
    }

#endif
