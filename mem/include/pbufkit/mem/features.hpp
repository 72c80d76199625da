// What is compiled in. The library and the code that uses it must agree, as it changes the size of types.
#pragma once

/// IPv6 makes every address, and so every connection, larger. It is compiled in where there is an operating
/// system, and left out of firmware unless the build defines this as 1.
#ifndef PBUFKIT_IPV6
#if defined(__unix__) || defined(__APPLE__) || defined(_WIN32)
#define PBUFKIT_IPV6 1
#else
#define PBUFKIT_IPV6 0
#endif
#endif
