/* lwIP's compiler settings for a Linux host. */
#pragma once

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/time.h>

/* The C library has these already. */
#define LWIP_TIMEVAL_PRIVATE 0
#undef LWIP_PROVIDE_ERRNO
#include <errno.h>

#if UINTPTR_MAX > UINT32_MAX
/* The fragment header has no room for a pointer this wide. */
#define IPV6_FRAG_COPYHEADER 1
#endif

/* It is never seeded, so that runs repeat. */
#ifndef LWIP_RAND
#define LWIP_RAND() ((uint32_t)rand())
#endif

#ifndef LWIP_PLATFORM_DIAG
#define LWIP_PLATFORM_DIAG(arguments) \
    do {                              \
        printf arguments;             \
    } while (0)
#endif
#undef LWIP_PLATFORM_ASSERT
#define LWIP_PLATFORM_ASSERT(message)                                                       \
    do {                                                                                    \
        fprintf(stderr, "%s:%d: lwIP assertion failed: %s\n", __FILE__, __LINE__, message); \
        abort();                                                                            \
    } while (0)

typedef unsigned sys_prot_t;
