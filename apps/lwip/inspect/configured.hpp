// A device's evidence beside its lwipopts.h.
#pragma once

#include "advice/counters.hpp"
#include "inspect/inspection.hpp"
#include "options/options.hpp"

namespace pbufkit::app::inspect {

/// A sentence for each pool whose size on the device is not the one in the options.
std::vector<std::string> differences(const Inspection& inspection, const lwip::Options& options);

/// Fills in the limits that the evidence does not show, and warns of rules that the new sizes would break.
void add_options(const lwip::Options& options, Inspection& inspection);

/// Reads the file of `--stats`. The sizes in it settle those of `options` that were uncertain.
lwip::Counters read_counters(const std::string& path, lwip::Options& options,
                             std::vector<std::string>& warnings);

}  // namespace pbufkit::app::inspect
