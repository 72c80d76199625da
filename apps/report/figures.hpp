// The data of each figure, as JSON. The scripts in `page` draw them, and give the types.
#pragma once

#include "analysis/findings.hpp"
#include "sim/heap_script.hpp"
#include "sim/sweep.hpp"

namespace pbufkit::app {

/// What a sweep's curve shows of each point.
struct Measure {
    std::string title;
    double (*of)(const SweepPoint&);
};

/// The report must have a history. `first` is the resource to show first.
std::string history_figure(const MemoryReport& memory, Resource first, HeapKind heap_kind);
std::string curve_figure(const SweepReport& sweep, const Measure& measure);
std::string grid_figure(const SweepReport& sweep, const Measure& measure);
/// `failure` is the step that found no room in this layout, or null.
std::string layout_figure(const std::vector<NamedBlock>& layout, const HeapStep* failure, std::size_t header);

}  // namespace pbufkit::app
