// Parts that the JSON reports of several commands have.
#pragma once

#include "analysis/findings.hpp"
#include "render/json.hpp"

namespace pbufkit::app {

Json json_of(const Snapshot& snapshot);
Json json_of(const FrameCounts& frames);
Json json_of(const std::optional<FirstFailure>& failure);
Json json_of(const Crash& crash);
Json json_of(const LeakedBlocks& leak);
void add_verdict(Json& document, const RunVerdict& verdict);

}  // namespace pbufkit::app
