#pragma once

#include "support/progress.hpp"

namespace pbufkit::app {

/// Calls `job` with each index below `count`, side by side. Gives how many were begun, which after Ctrl-C is
/// not all.
std::size_t run_on_every_core(std::size_t count, const std::function<void(std::size_t, const Progress&)>& job,
                              const Progress& progress);

}  // namespace pbufkit::app
