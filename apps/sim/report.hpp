#pragma once

#include "analysis/findings.hpp"
#include "sim/settings.hpp"

namespace pbufkit::app {

/// The findings of a run, with the device that they hold for.
struct Report : Findings {
    Settings settings;
};

}  // namespace pbufkit::app
