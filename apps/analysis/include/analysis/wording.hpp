// The words for resources, holders and flows.
#pragma once

#include "analysis/snapshot.hpp"
#include "support/flow.hpp"

namespace pbufkit::app {

const ResourceWords& words_for(const Snapshot& snapshot);
/// What the holder keeps, such as "frames waiting for the processor".
std::string_view describe(Holder holder);
/// In bit/s, to three digits.
std::string describe_rate(double rate);

}  // namespace pbufkit::app
