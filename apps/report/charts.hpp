#pragma once

#include "analysis/findings.hpp"
#include "report/page.hpp"
#include "sim/sweep.hpp"

namespace pbufkit::app {

/// Occupancy of the pool and of the heap over time, and the heap's address map. None without a timeline.
std::vector<Section> timeline_charts(const MemoryReport& memory);

/// Losses against the swept setting, drawn both for the terminal and for HTML.
Section loss_chart(const SweepReport& sweep);
Section goodput_chart(const SweepReport& sweep);
/// For two settings.
Section loss_grid(const SweepReport& sweep);

}  // namespace pbufkit::app
