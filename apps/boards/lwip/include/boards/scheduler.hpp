// The threads of pbufkit/threads.h, as coroutines.
#pragma once

#include <ucontext.h>

#include <algorithm>
#include <array>
#include <deque>
#include <list>
#include <memory>
#include <vector>

#include "pbufkit/stack/time.hpp"
#include "pbufkit/threads.h"

// NOLINTBEGIN(readability-identifier-naming): the C interface names these.
struct pbufkit_thread {
    void (*function)(void*) = nullptr;
    void* argument = nullptr;
    int priority = 0;
    std::array<void*, PBUFKIT_SLOTS> slots{};
    ucontext_t context{};
    std::shared_ptr<void> stack{};
    const void* awaits = nullptr;  ///< What may wake it early.
    pbufkit::Time ready_at{};
    std::uint64_t turn = 0;  ///< Of those with one priority, the lowest runs first.
    int critical_sections = 0;
    bool is_busy = false;  ///< It keeps the processor while it waits.
    bool has_ended = false;
};

struct pbufkit_queue {
    std::size_t capacity = 0;
    std::size_t item_size = 0;
    std::deque<std::vector<std::byte>> items{};
};
// NOLINTEND(readability-identifier-naming)

namespace pbufkit::app {

class Scheduler {
public:
    using Thread = pbufkit_thread;

    /// The C interface has no place for an object, and lwIP is global anyway.
    static Scheduler& instance();

    [[nodiscard]] Time now() const { return now_; }
    [[nodiscard]] Thread* running() const { return running_; }
    [[nodiscard]] Time next_deadline() const;
    /// Whether one is in the middle of something, and not waiting.
    [[nodiscard]] bool is_any_at_work() const { return std::ranges::any_of(threads_, &Thread::is_busy); }
    /// Runs threads until all wait for a later time.
    void run(Time now);

    Thread& start(void (*function)(void*), void* argument, int priority);
    void end(Thread& thread);
    /// Blocks the running thread until that time, or until `wake` is called with `event`.
    void wait(Time until, const void* event = nullptr);
    /// The same, but no thread of its priority or below runs meanwhile.
    void work(Time until);
    void wake(const void* event);
    /// Lets a thread of a higher priority take over, if one is ready.
    void allow_preemption();

private:
    static void enter();
    [[nodiscard]] const Thread* next_thread() const;
    [[nodiscard]] bool is_held_up(const Thread& thread) const;
    void resume(Thread& thread);
    void suspend();

    std::list<Thread> threads_;
    Thread* running_ = nullptr;
    ucontext_t own_context_{};
    const void* own_stack_ = nullptr;
    std::size_t own_stack_size_ = 0;
    std::uint64_t turns_ = 0;
    Time now_{};
};

}  // namespace pbufkit::app
