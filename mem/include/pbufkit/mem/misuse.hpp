// What an allocator tells its user about a bad free or a damaged block.
#pragma once

#include "pbufkit/mem/result.hpp"

namespace pbufkit {

/// A place in the source. As a default argument, `Origin::here()` is the caller's line.
struct Origin {
    const char* file = nullptr;
    unsigned line = 0;

    static constexpr Origin here(const char* file = __builtin_FILE(), unsigned line = __builtin_LINE()) {
        return {file, line};
    }
};

/// The `Origin` that a store, an arena or a `HeapRef` hands on to a `Checked` heap or an observer. Under
/// PBUFKIT_NO_ASSERT it is empty, so that firmware carries neither the arguments nor the files' names.
#ifdef PBUFKIT_NO_ASSERT
struct Caller {
    constexpr Caller() = default;
    constexpr Caller(Origin /*origin*/) {}
    constexpr operator Origin() const { return {}; }
    static constexpr Caller here() { return {}; }
};
#else
using Caller = Origin;
#endif

struct Misuse {
    Error kind = Error::none;  ///< A free to the wrong pool is a `foreign_pointer` to that pool.
    const void* pointer = nullptr;
    Origin allocated_at{};  ///< Known to `Checked` only. Otherwise its file is null.
};

/// Called after the misuse has been refused and counted. It may log, trap or return.
struct MisuseHandler {
    void (*function)(void* context, const Misuse& misuse) = nullptr;
    void* context = nullptr;

    void operator()(const Misuse& misuse) const {
        if (function != nullptr) function(context, misuse);
    }
};

}  // namespace pbufkit
