// Sections that are pictures. Each refers to its argument, which must outlive it.
#pragma once

#include "analysis/findings.hpp"
#include "report/page.hpp"
#include "sim/sweep.hpp"

namespace pbufkit::app {

/// Every resource over time, with the one that ran out first on top. Nothing is added without a history.
void add_history_chart(const MemoryReport& memory, Page& page, HeapKind heap = HeapKind::first_fit);

/// Losses against the swept setting, drawn both for the terminal and for HTML.
Section loss_chart(const SweepReport& sweep);
Section goodput_chart(const SweepReport& sweep);
/// For two settings.
Section loss_grid(const SweepReport& sweep);

}  // namespace pbufkit::app
