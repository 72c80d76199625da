#pragma once

#include <chrono>

namespace pbufkit {

/// The stack has no clock. Its caller passes in the time since any fixed moment; it must not run backwards.
using Time = std::chrono::nanoseconds;

inline constexpr Time never = Time::max();

namespace detail {

// In C++20 these go through <=>, which -Os leaves as a call with its operands in memory.
constexpr bool operator<(Time a, Time b) { return a.count() < b.count(); }
constexpr bool operator>(Time a, Time b) { return a.count() > b.count(); }
constexpr bool operator<=(Time a, Time b) { return a.count() <= b.count(); }
constexpr bool operator>=(Time a, Time b) { return a.count() >= b.count(); }

/// Unlike `std::min` and `std::max` these take no references, so their operands stay in registers.
constexpr Time earliest(Time a, Time b) { return Time{b < a ? b.count() : a.count()}; }
constexpr Time latest(Time a, Time b) { return Time{a < b ? b.count() : a.count()}; }

}  // namespace detail

}  // namespace pbufkit
