// What the other options demand of a limit, whatever the traffic. With less, lwIP would not compile,
// `options` would warn, or one connection could not use its buffers.
#pragma once

#include "advice/arithmetic.hpp"
#include "advice/sizing.hpp"

namespace pbufkit::app::lwip {

/// Raises `number` to that. `sizings` has the limits that are settled already.
void meet_other_options(const Case& facts, std::vector<Sizing>& sizings, std::string_view option,
                        Arithmetic& number);

}  // namespace pbufkit::app::lwip
