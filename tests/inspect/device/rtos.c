/* The members of FreeRTOS's structures that `inspect` reads, in an order of their own. */
#include "device.h"

struct QueueDefinition {
    unsigned uxLength, uxItemSize, uxMessagesWaiting;
    struct pbuf **pcHead, **pcWriteTo, **pcTail;
};

struct ListItem {
    void* pvOwner;
};

struct tskTaskControlBlock {
    void **pxStack, **pxTopOfStack;
    char pcTaskName[8];
    struct ListItem xStateListItem, xEventListItem;
};

struct pbuf* slots[4];
struct QueueDefinition queue;
struct QueueDefinition* tcpip_mbox;
void* task_stack[32];
struct tskTaskControlBlock task;

void plant_rtos(void) {
    /* The two messages wrap around the end, and one that was read is still between them. */
    slots[3] = expect("mailbox", pool_pbuf());
    slots[0] = expect("mailbox", pool_pbuf());
    slots[2] = expect("leaked", pool_pbuf());
    queue = (struct QueueDefinition){4, sizeof(void*), 2, slots, slots + 1, slots + 4};
    tcpip_mbox = &queue;

    task_stack[20] = expect("call_stack", pool_pbuf());
    task_stack[10] = expect("leaked", pool_pbuf());
    task = (struct tskTaskControlBlock){task_stack, task_stack + 16, "reader", {&task}, {&task}};
}
