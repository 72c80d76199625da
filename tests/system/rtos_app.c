/* Prints what the stand-ins for FreeRTOS and CMSIS-RTOS do, and when. */
#include <stdio.h>

#include "cmsis_os.h"
#include "pbufkit/lwip_port.h"
#include "semphr.h"

static QueueHandle_t numbers;
static osMutexId_t mutex;
static osMessageQId messages;
static TaskHandle_t consumer;

static void note(const char* event, long value) {
    printf("%u %s %ld\n", (unsigned)xTaskGetTickCount(), event, value);
}

static void consume(void* unused) {
    (void)unused;
    note("has its handle", consumer == xTaskGetCurrentTaskHandle());
    for (int number = 0; xQueueReceive(numbers, &number, pdMS_TO_TICKS(25));) note("received", number);
    note("notified", ulTaskNotifyTake(pdTRUE, portMAX_DELAY));
    note("mutex", osMutexAcquire(mutex, 5));
    note("mutex", osMutexAcquire(mutex, osWaitForever));
    vTaskDelete(NULL);
    note("outlived itself", 0);
}

static void produce(void* unused) {
    (void)unused;
    TickType_t last = xTaskGetTickCount();
    for (int number = 1; number <= 2; ++number) {
        vTaskDelayUntil(&last, 10);
        xQueueSend(numbers, &number, 0);
        note("sent", number);
        xTaskNotifyGive(consumer);
    }
    osMutexAcquire(mutex, 0);
    osMutexAcquire(mutex, 0);
    osDelay(40);
    osMutexRelease(mutex);
    osDelay(10);
    osMutexRelease(mutex);
    osMessagePut(messages, 42, 0);
}

static void await_message(const void* unused) {
    (void)unused;
    note("timed out", osMessageGet(messages, 1).status == osEventTimeout);
    note("message", osMessageGet(messages, osWaitForever).value.v);
}

void pbufkit_start(struct netif* netif) {
    (void)netif;
    osMessageQDef(messages, 1, uint32_t);
    osThreadDef(waiter, await_message, osPriorityLow, 0, 128);
    numbers = xQueueCreate(1, sizeof(int));
    mutex = osMutexNew(NULL);
    messages = osMessageCreate(osMessageQ(messages), NULL);
    xTaskCreate(consume, "consumer", configMINIMAL_STACK_SIZE, NULL, osPriorityHigh, &consumer);
    osThreadNew(produce, NULL, NULL);
    osThreadCreate(osThread(waiter), NULL);
}
