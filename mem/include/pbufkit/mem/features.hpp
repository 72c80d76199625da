// What is compiled in. The library and the code that uses it must agree, as it changes types and inline code.
#pragma once

#if defined(__unix__) || defined(__APPLE__) || defined(_WIN32)
#define PBUFKIT_HOSTED 1
#else
#define PBUFKIT_HOSTED 0
#endif

/// IPv6 makes every address, and so every connection, larger. It is compiled in where there is an operating
/// system, and left out of firmware unless the build defines this as 1.
#ifndef PBUFKIT_IPV6
#define PBUFKIT_IPV6 PBUFKIT_HOSTED
#endif

#if PBUFKIT_IPV6
#define PBUFKIT_TAG_IPV6 "PBUFKIT_IPV6_1"
#define PBUFKIT_IF_IPV6(...) __VA_ARGS__
#else
#define PBUFKIT_TAG_IPV6 "PBUFKIT_IPV6_0"
#define PBUFKIT_IF_IPV6(...)
#endif

#ifdef PBUFKIT_NO_ASSERT
#define PBUFKIT_TAG_ASSERT , "PBUFKIT_NO_ASSERT"
#else
#define PBUFKIT_TAG_ASSERT
#endif

#ifdef PBUFKIT_NO_OBSERVERS
#define PBUFKIT_TAG_OBSERVERS , "PBUFKIT_NO_OBSERVERS"
#else
#define PBUFKIT_TAG_OBSERVERS
#endif

#ifdef PBUFKIT_NO_REPLAY
#define PBUFKIT_TAG_REPLAY , "PBUFKIT_NO_REPLAY"
#else
#define PBUFKIT_TAG_REPLAY
#endif

#ifdef PBUFKIT_NO_SACK
#define PBUFKIT_TAG_SACK , "PBUFKIT_NO_SACK"
#else
#define PBUFKIT_TAG_SACK
#endif

/// Puts the macros into a class's linker name, at no cost in code. A program that disagrees with the library
/// then fails to link, and the message lists the program's macros: `Stack[abi:PBUFKIT_IPV6_1]`.
#define PBUFKIT_FEATURE_TAG \
    [[gnu::abi_tag(         \
        PBUFKIT_TAG_IPV6 PBUFKIT_TAG_ASSERT PBUFKIT_TAG_OBSERVERS PBUFKIT_TAG_REPLAY PBUFKIT_TAG_SACK)]]
