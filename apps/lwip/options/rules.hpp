#pragma once

#include "lwip/options/options.hpp"

namespace pbufkit::app::lwip {

/// Errors are lwIP's own compile-time rules, and warnings those that it lacks. A rule that needs a value
/// which could not be worked out is passed over.
std::vector<Problem> check_rules(const Options& options);

/// The headers that lwIP allows for in front of a segment's data.
std::size_t header_allowance(const Options& options);

}  // namespace pbufkit::app::lwip
