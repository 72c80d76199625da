// Parts that the JSON reports of several commands have.
#pragma once

#include "lwip/options/options.hpp"
#include "report/json_document.hpp"
#include "sim/report.hpp"

namespace pbufkit::app {

Json json_of(const Snapshot& snapshot);
Json json_of(const Settings& settings);
Json json_of(const FrameCounts& frames);
Json json_of(const std::vector<lwip::Problem>& problems);
Json json_of(const std::optional<FirstFailure>& failure);

}  // namespace pbufkit::app
