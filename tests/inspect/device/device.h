/* A device that has lwIP's structures and none of its code. It puts blocks where lwIP would, and says where.
 */
#pragma once

#include "lwip/memp.h"
#include "lwip/pbuf.h"

#define LWIP_MEMPOOL(name, count, size, description) LWIP_MEMPOOL_PROTOTYPE(name);
#include "lwip/priv/memp_std.h"
LWIP_MEMPOOL_PROTOTYPE(RX_POOL);

struct rx_buffer {
    struct pbuf_custom custom;
    u8_t bytes[256];
};

void start_allocators(void);
/* These give zeroed memory. */
void* take(const struct memp_desc* pool);
void* take_from_heap(u16_t size);
void give_back(const struct memp_desc* pool, void* element);
struct pbuf* pool_pbuf(void);
struct pbuf* heap_pbuf(void);

/* Prints "NAME ADDRESS" for the test, and gives the address back. */
void* expect(const char* name, void* address);

void plant_rtos(void);
