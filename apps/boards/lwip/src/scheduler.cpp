#include "boards/scheduler.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cerrno>

#include "pbufkit/mem/assert.hpp"

// AddressSanitizer must be told when the stack changes. Without it these are null.
// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" [[gnu::weak]] void __sanitizer_start_switch_fiber(void** saved, const void* stack,
                                                             std::size_t size);
extern "C" [[gnu::weak]] void __sanitizer_finish_switch_fiber(void* saved, const void** left,
                                                              std::size_t* size);
// NOLINTEND(bugprone-reserved-identifier)

namespace pbufkit::app {
namespace {

/// Far more than any board has, since Linux's printf and the sanitizers need it. Untouched pages cost
/// nothing.
constexpr std::size_t stack_size = std::size_t{1} << 20U;
constexpr std::size_t guard_size = 65536;

std::shared_ptr<void> make_stack() {
    void* stack =
        mmap(nullptr, stack_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
    PBUFKIT_ASSERT(stack != MAP_FAILED, "this computer has room for another thread");
    mprotect(stack, guard_size, PROT_NONE);
    return {stack, [](void* pages) { munmap(pages, stack_size); }};
}

void leave_stack(void** saved, const void* next, std::size_t size) {
    if (__sanitizer_start_switch_fiber != nullptr) __sanitizer_start_switch_fiber(saved, next, size);
}

void arrive_on_stack(void* saved, const void** left = nullptr, std::size_t* size = nullptr) {
    if (__sanitizer_finish_switch_fiber != nullptr) __sanitizer_finish_switch_fiber(saved, left, size);
}

/// AddressSanitizer warns of `swapcontext`, even when it has been told.
[[gnu::noinline]] void switch_context(ucontext_t& from, const ucontext_t& to) {
    volatile bool has_left = false;
    getcontext(&from);
    if (has_left) return;
    has_left = true;
    setcontext(&to);
}

}  // namespace

Scheduler& Scheduler::instance() {
    static auto* const scheduler = new Scheduler;  // A thread may call `exit` on a stack that it owns.
    return *scheduler;
}

bool Scheduler::is_held_up(const Thread& thread) const {
    return std::ranges::any_of(threads_, [&](const Thread& other) {
        return other.is_busy && &other != &thread &&
               other.priority + (thread.is_busy ? 0 : 1) > thread.priority;
    });
}

Time Scheduler::next_deadline() const {
    Time next = never;
    for (const Thread& thread : threads_) {
        if (thread.ready_at < next && !is_held_up(thread)) next = thread.ready_at;
    }
    return next;
}

const Scheduler::Thread* Scheduler::next_thread() const {
    const auto rank = [](const Thread& thread) { return std::pair(-thread.priority, thread.turn); };
    const Thread* best = nullptr;
    for (const Thread& thread : threads_) {
        if (thread.ready_at <= now_ && (best == nullptr || rank(thread) < rank(*best)) && !is_held_up(thread))
            best = &thread;
    }
    return best;
}

void Scheduler::run(Time now) {
    now_ = now;
    while (const Thread* next = next_thread()) resume(const_cast<Thread&>(*next));
}

Scheduler::Thread& Scheduler::start(void (*function)(void*), void* argument, int priority) {
    Thread& thread = threads_.emplace_back(Thread{.function = function,
                                                  .argument = argument,
                                                  .priority = priority,
                                                  .stack = make_stack(),
                                                  .ready_at = now_,
                                                  .turn = ++turns_});
    getcontext(&thread.context);
    thread.context.uc_stack = {thread.stack.get(), 0, stack_size};
    makecontext(&thread.context, enter, 0);
    return thread;
}

void Scheduler::enter() {
    Scheduler& scheduler = instance();
    arrive_on_stack(nullptr, &scheduler.own_stack_, &scheduler.own_stack_size_);
    Thread& thread = *scheduler.running_;
    thread.function(thread.argument);
    scheduler.end(thread);
}

void Scheduler::resume(Thread& thread) {
    running_ = &thread;
    void* saved = nullptr;
    leave_stack(&saved, thread.stack.get(), stack_size);
    switch_context(own_context_, thread.context);
    arrive_on_stack(saved);
    running_ = nullptr;
    threads_.remove_if([](const Thread& each) { return each.has_ended; });
}

void Scheduler::suspend() {
    const int own_errno = errno;
    void* saved = nullptr;
    leave_stack(running_->has_ended ? nullptr : &saved, own_stack_, own_stack_size_);
    switch_context(running_->context, own_context_);
    arrive_on_stack(saved);
    errno = own_errno;
}

void Scheduler::end(Thread& thread) {
    thread.has_ended = true;
    thread.is_busy = false;
    thread.awaits = nullptr;
    thread.ready_at = never;
    if (&thread == running_) suspend();
}

void Scheduler::wait(Time until, const void* event) {
    PBUFKIT_ASSERT(running_ != nullptr, "only a thread can wait");
    running_->ready_at = until;
    running_->awaits = event;
    running_->turn = ++turns_;
    suspend();
    running_->awaits = nullptr;
}

void Scheduler::work(Time until) {
    if (until <= now_) return;
    running_->ready_at = until;
    running_->is_busy = true;
    suspend();
    running_->is_busy = false;
}

void Scheduler::wake(const void* event) {
    for (Thread& thread : threads_) {
        if (thread.awaits == event) thread.ready_at = std::min(thread.ready_at, now_);
    }
    allow_preemption();
}

void Scheduler::allow_preemption() {
    if (running_ == nullptr || running_->critical_sections != 0) return;
    const Thread* next = next_thread();
    if (next != nullptr && next->priority > running_->priority) suspend();
}

}  // namespace pbufkit::app
