/* A stand-in for the calls of FreeRTOS that network code commonly makes. A tick is a virtual millisecond. */
#pragma once

#include <assert.h>
#include <stdlib.h>

#include "pbufkit/threads.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef long BaseType_t;
typedef unsigned long UBaseType_t;
typedef uint32_t TickType_t;
typedef uint32_t StackType_t;

#define pdFALSE 0
#define pdTRUE 1
#define pdFAIL pdFALSE
#define pdPASS pdTRUE
#define errQUEUE_FULL pdFALSE
#define configTICK_RATE_HZ 1000
#define configMAX_PRIORITIES 56
#define configMINIMAL_STACK_SIZE 128
#define configASSERT(condition) assert(condition)
#define portMAX_DELAY PBUFKIT_FOREVER
#define portTICK_PERIOD_MS 1
#define portTICK_RATE_MS 1
#define portYIELD_FROM_ISR(has_woken) ((void)(has_woken))
#define pdMS_TO_TICKS(milliseconds) ((TickType_t)(milliseconds))
#define pvPortMalloc malloc
#define vPortFree free

/* ---- Tasks */

typedef struct pbufkit_thread* TaskHandle_t;
typedef void (*TaskFunction_t)(void*);

#define tskIDLE_PRIORITY 0
#define taskYIELD() pbufkit_sleep(0)
#define taskENTER_CRITICAL pbufkit_enter_critical
#define taskEXIT_CRITICAL pbufkit_exit_critical
#define vTaskSuspendAll pbufkit_enter_critical
#define vTaskDelay pbufkit_sleep
#define xTaskGetTickCount pbufkit_milliseconds
#define xTaskGetTickCountFromISR pbufkit_milliseconds
#define xTaskGetCurrentTaskHandle pbufkit_thread_self
#define vTaskDelayUntil(previous, period) ((void)xTaskDelayUntil(previous, period))

BaseType_t xTaskCreate(TaskFunction_t function, const char* name, uint32_t stack_depth, void* argument,
                       UBaseType_t priority, TaskHandle_t* created);
void vTaskDelete(TaskHandle_t task);
BaseType_t xTaskDelayUntil(TickType_t* previous, TickType_t period);
BaseType_t xTaskResumeAll(void);
UBaseType_t uxTaskPriorityGet(TaskHandle_t task);
void vTaskPrioritySet(TaskHandle_t task, UBaseType_t priority);
BaseType_t xTaskNotifyGive(TaskHandle_t task);
uint32_t ulTaskNotifyTake(BaseType_t clears, TickType_t timeout);

/* ---- Queues */

typedef struct pbufkit_queue* QueueHandle_t;

#define xQueueCreate pbufkit_queue_new
#define vQueueDelete pbufkit_queue_delete
#define xQueueSend pbufkit_queue_send
#define xQueueSendToBack pbufkit_queue_send
#define xQueueSendToFront pbufkit_queue_send_to_front
#define xQueueSendFromISR(queue, item, has_woken) ((void)(has_woken), pbufkit_queue_send(queue, item, 0))
#define xQueueReceive pbufkit_queue_receive
#define uxQueueMessagesWaiting pbufkit_queue_count
#define uxQueueSpacesAvailable(queue) (pbufkit_queue_capacity(queue) - pbufkit_queue_count(queue))

/* ---- Semaphores and mutexes. A mutex's holder does not inherit a priority. */

typedef struct pbufkit_semaphore* SemaphoreHandle_t;

#define xSemaphoreCreateBinary() xSemaphoreCreateCounting(1, 0)
#define xSemaphoreCreateMutex() xSemaphoreCreateCounting(1, 1)
#define xSemaphoreCreateRecursiveMutex() xSemaphoreCreateCounting(1, 1)
#define xSemaphoreGiveFromISR(semaphore, has_woken) ((void)(has_woken), xSemaphoreGive(semaphore))

SemaphoreHandle_t xSemaphoreCreateCounting(UBaseType_t most, UBaseType_t count);
void vSemaphoreDelete(SemaphoreHandle_t semaphore);
UBaseType_t uxSemaphoreGetCount(SemaphoreHandle_t semaphore);
BaseType_t xSemaphoreTake(SemaphoreHandle_t semaphore, TickType_t timeout);
BaseType_t xSemaphoreGive(SemaphoreHandle_t semaphore);
BaseType_t xSemaphoreTakeRecursive(SemaphoreHandle_t mutex, TickType_t timeout);
BaseType_t xSemaphoreGiveRecursive(SemaphoreHandle_t mutex);

#ifdef __cplusplus
}
#endif
