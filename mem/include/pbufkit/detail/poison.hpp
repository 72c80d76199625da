// Tells AddressSanitizer which bytes of a region are handed out. In other builds all this is nothing.
#pragma once

#include <cstddef>

#if defined(__SANITIZE_ADDRESS__)
#define PBUFKIT_ASAN 1
#elif defined(__has_feature)
#if __has_feature(address_sanitizer)
#define PBUFKIT_ASAN 1
#endif
#endif

#ifdef PBUFKIT_ASAN
#include <sanitizer/asan_interface.h>

#include <string_view>

/// Marks the allocator's own accesses to its headers, which stay poisoned for everybody else.
#define PBUFKIT_READS_POISON __attribute__((no_sanitize("address")))

namespace pbufkit::detail {
inline constexpr bool poisoning = true;
inline void poison(const void* start, std::size_t size) { __asan_poison_memory_region(start, size); }
inline void unpoison(const void* start, std::size_t size) { __asan_unpoison_memory_region(start, size); }
inline bool is_on_call_stack(void* address) {
    return __asan_locate_address(address, nullptr, 0, nullptr, nullptr) == std::string_view("stack");
}
}  // namespace pbufkit::detail
#else
#define PBUFKIT_READS_POISON

namespace pbufkit::detail {
inline constexpr bool poisoning = false;
inline void poison(const void* /*start*/, std::size_t /*size*/) {}
inline void unpoison(const void* /*start*/, std::size_t /*size*/) {}
inline bool is_on_call_stack(void* /*address*/) { return false; }
}  // namespace pbufkit::detail
#endif
