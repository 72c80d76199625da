// The functions of pbufkit/threads.h.
#include <algorithm>

#include "boards/scheduler.hpp"

using pbufkit::Time;
using pbufkit::app::Scheduler;

namespace {

Scheduler& scheduler() { return Scheduler::instance(); }

/// As under an RTOS, a wait ends on a tick.
Time deadline_after(std::uint32_t timeout) {
    using std::chrono::milliseconds;
    if (timeout == PBUFKIT_FOREVER) return pbufkit::never;
    return std::chrono::floor<milliseconds>(scheduler().now()) + milliseconds{timeout};
}

template <class Condition>
bool await(const pbufkit_queue& queue, std::uint32_t timeout, Condition is_met) {
    const Time deadline = deadline_after(timeout);
    while (!is_met()) {
        if (scheduler().running() == nullptr || scheduler().now() >= deadline) return false;
        scheduler().wait(deadline, &queue);
    }
    return true;
}

bool send_item(pbufkit_queue& queue, const void* item, std::uint32_t timeout, bool to_front) {
    if (!await(queue, timeout, [&] { return queue.items.size() < queue.capacity; })) return false;
    const auto* bytes = static_cast<const std::byte*>(item);
    queue.items.emplace(to_front ? queue.items.begin() : queue.items.end(), bytes, bytes + queue.item_size);
    scheduler().wake(&queue);
    return true;
}

}  // namespace

uint32_t pbufkit_milliseconds() {
    return static_cast<std::uint32_t>(scheduler().now() / std::chrono::milliseconds{1});
}

pbufkit_thread* pbufkit_thread_new(void (*function)(void*), void* argument, int priority) {
    return &scheduler().start(function, argument, priority);
}

pbufkit_thread* pbufkit_thread_self() { return scheduler().running(); }

void pbufkit_thread_delete(pbufkit_thread* thread) { scheduler().end(*thread); }

int pbufkit_thread_priority(const pbufkit_thread* thread) { return thread->priority; }

void pbufkit_thread_set_priority(pbufkit_thread* thread, int priority) {
    thread->priority = priority;
    scheduler().allow_preemption();
}

void** pbufkit_thread_slot(pbufkit_thread* thread, enum pbufkit_slot slot) { return &thread->slots.at(slot); }

void pbufkit_sleep(uint32_t milliseconds) { scheduler().wait(deadline_after(milliseconds)); }

void pbufkit_enter_critical() {
    if (pbufkit_thread* thread = scheduler().running()) ++thread->critical_sections;
}

void pbufkit_exit_critical() {
    if (pbufkit_thread* thread = scheduler().running()) --thread->critical_sections;
    scheduler().allow_preemption();
}

pbufkit_queue* pbufkit_queue_new(size_t capacity, size_t item_size) {
    return new pbufkit_queue{capacity, item_size};
}

void pbufkit_queue_delete(pbufkit_queue* queue) { delete queue; }

size_t pbufkit_queue_count(const pbufkit_queue* queue) { return queue->items.size(); }

size_t pbufkit_queue_capacity(const pbufkit_queue* queue) { return queue->capacity; }

bool pbufkit_queue_send(pbufkit_queue* queue, const void* item, uint32_t timeout) {
    return send_item(*queue, item, timeout, false);
}

bool pbufkit_queue_send_to_front(pbufkit_queue* queue, const void* item, uint32_t timeout) {
    return send_item(*queue, item, timeout, true);
}

bool pbufkit_queue_receive(pbufkit_queue* queue, void* item, uint32_t timeout) {
    if (!await(*queue, timeout, [&] { return !queue->items.empty(); })) return false;
    pbufkit_queue_peek(queue, 0, item);
    queue->items.pop_front();
    scheduler().wake(queue);
    return true;
}

void pbufkit_queue_peek(const pbufkit_queue* queue, size_t index, void* item) {
    std::ranges::copy(queue->items.at(index), static_cast<std::byte*>(item));
}
