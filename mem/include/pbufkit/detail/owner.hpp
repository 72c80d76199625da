// The check that an object without a lock is used from one thread or interrupt only.
#pragma once

#include "pbufkit/mem/assert.hpp"
#include "pbufkit/mem/features.hpp"

namespace pbufkit::detail {

#ifdef PBUFKIT_NO_ASSERT

inline constexpr bool has_assertions = false;

struct Owner {
    static void check() {}
    static void resign() {}
};

#else

inline constexpr bool has_assertions = true;

#if PBUFKIT_HOSTED
/// Its address names the thread. It is true once the thread has owned something.
inline thread_local bool thread_mark = false;
inline const void* current_context() { return &thread_mark; }
#else
inline const void* current_context() { return pbufkit_current_context(); }
#endif

/// The first context that calls `check` is the owner, until `resign` or until its thread ends.
class Owner {
public:
    void check() {
        if (context_ != current_context()) [[unlikely]] {
            PBUFKIT_VERIFY(
                claim(),
                "a store is used from one thread or interrupt only: see ReturnList and Store::hand_over");
        }
    }
    void resign() { context_ = nullptr; }

private:
    [[gnu::cold]] bool claim();

    const void* context_ = nullptr;
};

#endif

}  // namespace pbufkit::detail
