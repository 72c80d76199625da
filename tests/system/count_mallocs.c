/* Preloaded into the command, it prints how often malloc was called. */
#include <stdio.h>
#include <stdlib.h>

extern void* __libc_malloc(size_t size); /* NOLINT(bugprone-reserved-identifier): glibc's own name for it */

static unsigned long calls;

void* malloc(size_t size) {
    ++calls;
    return __libc_malloc(size);
}

__attribute__((constructor)) static void leave_children_alone(void) { unsetenv("LD_PRELOAD"); }

__attribute__((destructor)) static void report(void) { (void)fprintf(stderr, "mallocs: %lu\n", calls); }
