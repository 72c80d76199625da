#include "pbufkit/detail/owner.hpp"

#ifndef PBUFKIT_NO_ASSERT
#if PBUFKIT_HOSTED

#include <mutex>
#include <utility>

#include "pbufkit/detail/pinned.hpp"

namespace pbufkit::detail {
namespace {

/// The running threads that have owned something. Once one has ended, whoever joined it may clean up.
class RunningOwner : Pinned {
public:
    static inline std::mutex lock;

    /// Under the lock, as is `is_listed`.
    RunningOwner() : next_(std::exchange(newest, this)) {}
    ~RunningOwner() {
        const std::lock_guard guard(lock);
        RunningOwner** link = &newest;
        while (*link != this) link = &(*link)->next_;
        *link = next_;
    }

    static bool is_listed(const void* context) {
        const RunningOwner* each = newest;
        while (each != nullptr && each->context_ != context) each = each->next_;
        return each != nullptr;
    }

private:
    static inline RunningOwner* newest = nullptr;

    RunningOwner* next_;
    const void* context_ = current_context();
};

}  // namespace

bool Owner::claim() {
    const std::lock_guard guard(RunningOwner::lock);
    if (RunningOwner::is_listed(context_)) return false;
    if (!std::exchange(thread_mark, true)) {
        thread_local RunningOwner listing;
    }
    context_ = current_context();
    return true;
}

}  // namespace pbufkit::detail

#else

#include <cstdint>

[[gnu::weak]] const void* pbufkit_current_context() {
    std::uintptr_t exception_number = 0;
#if defined(__ARM_ARCH_PROFILE) && __ARM_ARCH_PROFILE == 'M'
    __asm__ volatile("mrs %0, ipsr" : "=r"(exception_number));
#endif
    return reinterpret_cast<const void*>(exception_number + 1);
}

bool pbufkit::detail::Owner::claim() {
    if (context_ != nullptr) return false;
    context_ = current_context();
    return true;
}

#endif
#endif
