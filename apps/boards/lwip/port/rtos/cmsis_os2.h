/* A stand-in for the calls of CMSIS-RTOS 2 that network code commonly makes. A tick is a virtual millisecond.
 */
#pragma once

#include "FreeRTOS.h"

#ifdef __cplusplus
extern "C" {
#endif

#define osWaitForever PBUFKIT_FOREVER
#define osMutexRecursive 1U
#define osMutexPrioInherit 2U

typedef enum {
    osOK = 0,
    osError = -1,
    osErrorTimeout = -2,
    osErrorResource = -3,
    osErrorParameter = -4
} osStatus_t;

typedef enum {
    osPriorityNone = 0,
    osPriorityIdle = 1,
    osPriorityLow = 8,
    osPriorityBelowNormal = 16,
    osPriorityNormal = 24,
    osPriorityAboveNormal = 32,
    osPriorityHigh = 40,
    osPriorityRealtime = 48
} osPriority_t;

typedef void (*osThreadFunc_t)(void*);
typedef void* osThreadId_t;
typedef void* osMutexId_t;
typedef void* osSemaphoreId_t;
typedef void* osMessageQueueId_t;

#define PBUFKIT_COMMON_ATTRIBUTES \
    const char* name;             \
    uint32_t attr_bits;           \
    void* cb_mem;                 \
    uint32_t cb_size

typedef struct {
    PBUFKIT_COMMON_ATTRIBUTES;
    void* stack_mem;
    uint32_t stack_size;
    osPriority_t priority;
} osThreadAttr_t;
typedef struct {
    PBUFKIT_COMMON_ATTRIBUTES;
} osMutexAttr_t, osSemaphoreAttr_t;
typedef struct {
    PBUFKIT_COMMON_ATTRIBUTES;
    void* mq_mem;
    uint32_t mq_size;
} osMessageQueueAttr_t;

#define osKernelGetTickCount pbufkit_milliseconds
#define osKernelGetTickFreq() 1000U
#define osThreadGetId pbufkit_thread_self
#define osThreadYield() osDelay(0)
#define osThreadExit() vTaskDelete(NULL)
#define osMutexDelete osSemaphoreDelete

osThreadId_t osThreadNew(osThreadFunc_t function, void* argument, const osThreadAttr_t* attributes);
osStatus_t osThreadTerminate(osThreadId_t thread);
osStatus_t osDelay(uint32_t ticks);
osStatus_t osDelayUntil(uint32_t tick);

/* Every mutex is recursive. */
osMutexId_t osMutexNew(const osMutexAttr_t* attributes);
osStatus_t osMutexAcquire(osMutexId_t mutex, uint32_t timeout);
osStatus_t osMutexRelease(osMutexId_t mutex);

osSemaphoreId_t osSemaphoreNew(uint32_t most, uint32_t count, const osSemaphoreAttr_t* attributes);
osStatus_t osSemaphoreAcquire(osSemaphoreId_t semaphore, uint32_t timeout);
osStatus_t osSemaphoreRelease(osSemaphoreId_t semaphore);
osStatus_t osSemaphoreDelete(osSemaphoreId_t semaphore);

osMessageQueueId_t osMessageQueueNew(uint32_t count, uint32_t size, const osMessageQueueAttr_t* attributes);
osStatus_t osMessageQueuePut(osMessageQueueId_t queue, const void* message, uint8_t priority,
                             uint32_t timeout);
osStatus_t osMessageQueueGet(osMessageQueueId_t queue, void* message, uint8_t* priority, uint32_t timeout);
uint32_t osMessageQueueGetCount(osMessageQueueId_t queue);
osStatus_t osMessageQueueDelete(osMessageQueueId_t queue);

#ifdef __cplusplus
}
#endif
