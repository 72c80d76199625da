// PBUFKIT_HOT_PATH inlines everything that a function calls, except functions marked PBUFKIT_SIDE_PATH.
// PBUFKIT_INLINE is for short functions that fold away in the caller, or let its packet stay in registers.
#pragma once

#include "pbufkit/detail/poison.hpp"

// Forced inlining would undo PBUFKIT_READS_POISON.
#if defined(__OPTIMIZE_SIZE__) || defined(PBUFKIT_ASAN)
#define PBUFKIT_HOT_PATH
#define PBUFKIT_SIDE_PATH
#define PBUFKIT_INLINE
#else
#define PBUFKIT_HOT_PATH __attribute__((flatten))
#define PBUFKIT_SIDE_PATH __attribute__((noinline))
#define PBUFKIT_INLINE __attribute__((always_inline))
#endif

namespace pbufkit::detail {

/// A build for size (-Os) leaves out the branches that only save time. So does PBUFKIT_NO_SHORT_CUTS, with
/// which the tests take the same branches at any optimisation.
#if defined(__OPTIMIZE_SIZE__) || defined(PBUFKIT_NO_SHORT_CUTS)
inline constexpr bool takes_short_cuts = false;
#else
inline constexpr bool takes_short_cuts = true;
#endif

}  // namespace pbufkit::detail
