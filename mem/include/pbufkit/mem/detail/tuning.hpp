// A build for size (-Os) leaves out what only saves time.
//
// PBUFKIT_HOT_PATH inlines everything that a function calls, except functions marked PBUFKIT_SIDE_PATH.
#pragma once

namespace pbufkit::detail {

#ifdef __OPTIMIZE_SIZE__
#define PBUFKIT_HOT_PATH
#define PBUFKIT_SIDE_PATH
inline constexpr bool takes_short_cuts = false;
#else
#define PBUFKIT_HOT_PATH __attribute__((flatten))
#define PBUFKIT_SIDE_PATH __attribute__((noinline))
inline constexpr bool takes_short_cuts = true;
#endif

}  // namespace pbufkit::detail
