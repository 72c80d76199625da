#pragma once

#include "advice/counters.hpp"
#include "options/options.hpp"

namespace pbufkit::app {

/// Reads the file of `--stats`. The sizes in it settle those of `options` that were uncertain.
lwip::Counters read_counters(const std::string& path, lwip::Options& options,
                             std::vector<std::string>& warnings);

}  // namespace pbufkit::app
