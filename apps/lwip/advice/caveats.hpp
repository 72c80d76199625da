// What advice takes for granted, and when a capture is no evidence at all.
#pragma once

#include "advice/sizing.hpp"

namespace pbufkit::app::lwip {

/// The reason of the last doubt, if no counters were given.
inline constexpr std::string_view nothing_measured =
    "no sign points at memory, but a capture alone cannot prove that it is enough";

/// Gravest first.
std::vector<Doubt> doubts_about(const Case& facts, const std::vector<Sizing>& sizings);
std::vector<std::string> assumptions_of(const Case& facts);

}  // namespace pbufkit::app::lwip
