// The library's invariants. One that fails means a fault in pbufkit, a misused store, or memory that
// something else has damaged.
//
// To take over, define `pbufkit_assertion_failed` in your program. To leave the checks out, as with lwIP's
// LWIP_NOASSERT, define PBUFKIT_NO_ASSERT for the library and for your program. NDEBUG changes nothing.
#pragma once

/// It must not return. By default a host prints the message and aborts, and firmware traps.
extern "C" [[noreturn, gnu::cold]] void pbufkit_assertion_failed(const char* file, unsigned line,
                                                                 const char* message);

/// In firmware, a value other than null that tells the running task or interrupt from all others. A store
/// asserts that it stays the same. The default tells a Cortex-M's interrupts apart, but not an RTOS's tasks.
extern "C" const void* pbufkit_current_context();

// PBUFKIT_ASSERT states that a condition holds. PBUFKIT_VERIFY makes a call that cannot fail, and makes it
// even when the checks are left out. In both, `reason` says why.
#ifdef PBUFKIT_NO_ASSERT
#define PBUFKIT_ASSERT(condition, reason) static_cast<void>(sizeof(static_cast<bool>(condition)))
#define PBUFKIT_VERIFY(call, reason) static_cast<void>(call)
#else
#define PBUFKIT_ASSERT(condition, reason) \
    (static_cast<bool>(condition) ? void() : pbufkit_assertion_failed(__FILE__, __LINE__, reason))
#define PBUFKIT_VERIFY(call, reason) PBUFKIT_ASSERT(call, reason)
#endif
