/* In place of FreeRTOS and CMSIS-RTOS. Their headers are in the folder rtos. */
#include "rtos/cmsis_os.h"

/* ---- FreeRTOS */

struct pbufkit_semaphore {
    struct pbufkit_queue* tokens;
    TaskHandle_t owner; /* These two are of a recursive mutex. */
    unsigned depth;
};

static TaskHandle_t or_self(TaskHandle_t task) { return task != NULL ? task : pbufkit_thread_self(); }

BaseType_t xTaskCreate(TaskFunction_t function, const char* name, uint32_t stack_depth, void* argument,
                       UBaseType_t priority, TaskHandle_t* created) {
    (void)name, (void)stack_depth;
    /* The new task may look at its handle as soon as it runs. */
    pbufkit_enter_critical();
    TaskHandle_t task = pbufkit_thread_new(function, argument, (int)priority);
    if (created != NULL) *created = task;
    pbufkit_exit_critical();
    return pdPASS;
}

void vTaskDelete(TaskHandle_t task) { pbufkit_thread_delete(or_self(task)); }

BaseType_t xTaskDelayUntil(TickType_t* previous, TickType_t period) {
    const TickType_t passed = pbufkit_milliseconds() - *previous;
    *previous += period;
    pbufkit_sleep(passed < period ? period - passed : 0);
    return passed < period;
}

BaseType_t xTaskResumeAll(void) {
    pbufkit_exit_critical();
    return pdFALSE;
}

UBaseType_t uxTaskPriorityGet(TaskHandle_t task) {
    return (UBaseType_t)pbufkit_thread_priority(or_self(task));
}

void vTaskPrioritySet(TaskHandle_t task, UBaseType_t priority) {
    pbufkit_thread_set_priority(or_self(task), (int)priority);
}

static struct pbufkit_queue* notifications_of(TaskHandle_t task) {
    void** slot = pbufkit_thread_slot(task, PBUFKIT_SLOT_RTOS);
    if (*slot == NULL) *slot = pbufkit_queue_new(UINT32_MAX, 0);
    return *slot;
}

BaseType_t xTaskNotifyGive(TaskHandle_t task) { return pbufkit_queue_send(notifications_of(task), NULL, 0); }

uint32_t ulTaskNotifyTake(BaseType_t clears, TickType_t timeout) {
    struct pbufkit_queue* notifications = notifications_of(pbufkit_thread_self());
    if (!pbufkit_queue_receive(notifications, NULL, timeout)) return 0;
    const uint32_t count = (uint32_t)pbufkit_queue_count(notifications) + 1;
    while (clears && pbufkit_queue_receive(notifications, NULL, 0)) {
    }
    return count;
}

SemaphoreHandle_t xSemaphoreCreateCounting(UBaseType_t most, UBaseType_t count) {
    SemaphoreHandle_t semaphore = calloc(1, sizeof *semaphore);
    semaphore->tokens = pbufkit_queue_new(most, 0);
    while (count-- != 0) xSemaphoreGive(semaphore);
    return semaphore;
}

void vSemaphoreDelete(SemaphoreHandle_t semaphore) {
    pbufkit_queue_delete(semaphore->tokens);
    free(semaphore);
}

UBaseType_t uxSemaphoreGetCount(SemaphoreHandle_t semaphore) {
    return pbufkit_queue_count(semaphore->tokens);
}

BaseType_t xSemaphoreTake(SemaphoreHandle_t semaphore, TickType_t timeout) {
    return pbufkit_queue_receive(semaphore->tokens, NULL, timeout);
}

BaseType_t xSemaphoreGive(SemaphoreHandle_t semaphore) {
    return pbufkit_queue_send(semaphore->tokens, NULL, 0);
}

static bool is_held_by_caller(SemaphoreHandle_t mutex) {
    return mutex->depth != 0 && mutex->owner == pbufkit_thread_self();
}

BaseType_t xSemaphoreTakeRecursive(SemaphoreHandle_t mutex, TickType_t timeout) {
    if (!is_held_by_caller(mutex) && !xSemaphoreTake(mutex, timeout)) return pdFAIL;
    mutex->owner = pbufkit_thread_self();
    ++mutex->depth;
    return pdPASS;
}

BaseType_t xSemaphoreGiveRecursive(SemaphoreHandle_t mutex) {
    return is_held_by_caller(mutex) && (--mutex->depth != 0 || xSemaphoreGive(mutex));
}

/* ---- CMSIS-RTOS 2 */

static osStatus_t status_of(BaseType_t has_succeeded, uint32_t timeout) {
    if (has_succeeded) return osOK;
    return timeout == 0 ? osErrorResource : osErrorTimeout;
}

osThreadId_t osThreadNew(osThreadFunc_t function, void* argument, const osThreadAttr_t* attributes) {
    const bool has_priority = attributes != NULL && attributes->priority != osPriorityNone;
    return pbufkit_thread_new(function, argument,
                              (int)(has_priority ? attributes->priority : osPriorityNormal));
}

osStatus_t osThreadTerminate(osThreadId_t thread) {
    vTaskDelete(thread);
    return osOK;
}

osStatus_t osDelay(uint32_t ticks) {
    pbufkit_sleep(ticks);
    return osOK;
}

osStatus_t osDelayUntil(uint32_t tick) {
    const uint32_t ticks = tick - pbufkit_milliseconds();
    return ticks == 0 || ticks > INT32_MAX ? osErrorParameter : osDelay(ticks);
}

osMutexId_t osMutexNew(const osMutexAttr_t* attributes) { return osSemaphoreNew(1, 1, attributes); }

osStatus_t osMutexAcquire(osMutexId_t mutex, uint32_t timeout) {
    return status_of(xSemaphoreTakeRecursive(mutex, timeout), timeout);
}

osStatus_t osMutexRelease(osMutexId_t mutex) { return status_of(xSemaphoreGiveRecursive(mutex), 0); }

osSemaphoreId_t osSemaphoreNew(uint32_t most, uint32_t count, const osSemaphoreAttr_t* attributes) {
    (void)attributes;
    return xSemaphoreCreateCounting(most, count);
}

osStatus_t osSemaphoreAcquire(osSemaphoreId_t semaphore, uint32_t timeout) {
    return status_of(xSemaphoreTake(semaphore, timeout), timeout);
}

osStatus_t osSemaphoreRelease(osSemaphoreId_t semaphore) { return status_of(xSemaphoreGive(semaphore), 0); }

osStatus_t osSemaphoreDelete(osSemaphoreId_t semaphore) {
    vSemaphoreDelete(semaphore);
    return osOK;
}

osMessageQueueId_t osMessageQueueNew(uint32_t count, uint32_t size, const osMessageQueueAttr_t* attributes) {
    (void)attributes;
    return pbufkit_queue_new(count, size);
}

osStatus_t osMessageQueuePut(osMessageQueueId_t queue, const void* message, uint8_t priority,
                             uint32_t timeout) {
    (void)priority; /* As on FreeRTOS. */
    return status_of(pbufkit_queue_send(queue, message, timeout), timeout);
}

osStatus_t osMessageQueueGet(osMessageQueueId_t queue, void* message, uint8_t* priority, uint32_t timeout) {
    if (priority != NULL) *priority = 0;
    return status_of(pbufkit_queue_receive(queue, message, timeout), timeout);
}

uint32_t osMessageQueueGetCount(osMessageQueueId_t queue) { return (uint32_t)pbufkit_queue_count(queue); }

osStatus_t osMessageQueueDelete(osMessageQueueId_t queue) {
    pbufkit_queue_delete(queue);
    return osOK;
}

/* ---- CMSIS-RTOS 1 */

osThreadId osThreadCreate(const osThreadDef_t* definition, void* argument) {
    return pbufkit_thread_new((osThreadFunc_t)definition->function, argument, (int)definition->priority);
}

osStatus osMessagePut(osMessageQId queue, uintptr_t message, uint32_t timeout) {
    return osMessageQueuePut(queue, &message, 0, timeout);
}

osEvent osMessageGet(osMessageQId queue, uint32_t timeout) {
    osEvent event = {.status = timeout == 0 ? osOK : osEventTimeout, .value.p = NULL};
    if (pbufkit_queue_receive(queue, &event.value.p, timeout)) event.status = osEventMessage;
    return event;
}
