#pragma once

#include <chrono>

namespace pbufkit {

/// The stack has no clock. Its caller passes in the time since any fixed moment; it must not run backwards.
using Time = std::chrono::nanoseconds;

inline constexpr Time never = Time::max();

}  // namespace pbufkit
