// What is inlined where. Left to itself, a build for size (-Os) calls even functions of three instructions.
// Each use must pay in the counts of tests/firmware/counts.py or in the benchmarks.
#pragma once

#include "pbufkit/detail/poison.hpp"

// PBUFKIT_INLINE     A few instructions that fold away in the caller, or let its packet stay in registers.
// PBUFKIT_FLAT       Everything that it calls is inlined into it, unless that is marked otherwise.
// PBUFKIT_FAST_PATH  Inlined in a build for speed. In one for size there is a single, flat copy.
// PBUFKIT_HOT_PATH   Flat in a build for speed only, where the code may grow.
// PBUFKIT_SIDE_PATH  Stays out of a hot path.
// PBUFKIT_RARE       Has no say in inlining. Its code goes aside, so that the usual path lies together.
#if defined(PBUFKIT_ASAN)  // Forced inlining would undo PBUFKIT_READS_POISON.
#define PBUFKIT_INLINE
#define PBUFKIT_FLAT
#define PBUFKIT_FAST_PATH
#define PBUFKIT_HOT_PATH
#define PBUFKIT_SIDE_PATH
#define PBUFKIT_RARE
#elif defined(__OPTIMIZE_SIZE__)
#define PBUFKIT_INLINE __attribute__((always_inline))
#define PBUFKIT_FLAT __attribute__((flatten))
#define PBUFKIT_FAST_PATH __attribute__((noinline, flatten))
#define PBUFKIT_HOT_PATH
#define PBUFKIT_SIDE_PATH
#define PBUFKIT_RARE
#else
#define PBUFKIT_INLINE __attribute__((always_inline))
#define PBUFKIT_FLAT __attribute__((flatten))
#define PBUFKIT_FAST_PATH __attribute__((always_inline))
#define PBUFKIT_HOT_PATH __attribute__((flatten, hot))
#define PBUFKIT_SIDE_PATH __attribute__((noinline))
#define PBUFKIT_RARE __attribute__((cold))
#endif

// `[[unlikely]]` for a part of a condition. In a build for size it would only add jumps.
#ifdef __OPTIMIZE_SIZE__
#define PBUFKIT_SELDOM(condition) (condition)
#else
#define PBUFKIT_SELDOM(condition) (__builtin_expect(static_cast<long>(condition), 0) != 0)
#endif
