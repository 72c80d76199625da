// What the traffic of a capture would take of each limit, had none held it back.
#pragma once

#include "advice/arithmetic.hpp"
#include "advice/case.hpp"

namespace pbufkit::app::lwip {

/// A starved device shows less than it wants, so there every connection is given all that its windows allow.
enum class Health : std::uint8_t { healthy, starved };

/// Nothing for a limit of which a capture does not tell.
std::optional<Arithmetic> demand_for(const Case& facts, std::string_view option, Health health);

}  // namespace pbufkit::app::lwip
