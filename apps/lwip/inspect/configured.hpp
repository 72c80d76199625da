// A device's evidence beside its lwipopts.h.
#pragma once

#include "inspect/inspection.hpp"
#include "options/options.hpp"

namespace pbufkit::app::inspect {

/// A sentence for each pool whose size on the device is not the one in the options.
std::vector<std::string> differences(const Inspection& inspection, const lwip::Options& options);

/// Fills in the limits that the evidence does not show, and warns of rules that the new sizes would break.
void add_options(const lwip::Options& options, Inspection& inspection);

}  // namespace pbufkit::app::inspect
