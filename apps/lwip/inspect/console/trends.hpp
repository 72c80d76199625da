// What several dumps of one pool show that a single one cannot.
#pragma once

#include "inspect/console/statistics.hpp"

namespace pbufkit::app::inspect {

/// The latest stretch between two restarts in which the pool's use kept rising.
std::optional<Leak> rising_use_in(std::span<const Reading> history);

/// For how many dumps a pool that ran out stayed taken while the device received nothing, up to a restart or
/// the end of the log. 0 if it never did.
std::size_t dumps_stuck(std::span<const Reading> history);

}  // namespace pbufkit::app::inspect
