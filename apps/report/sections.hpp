// Parts that several pages share.
#pragma once

#include "report/page.hpp"
#include "sim/heap_script.hpp"
#include "sim/report.hpp"

namespace pbufkit::app {

/// The first lines of a page whose verdict is `unknown`.
void add_doubt(const Doubt& doubt, Page& page);
/// For the end of a headline: a sentence if `error` ended the run early, and otherwise nothing.
std::string early_end(const std::string& error);

/// A line for lwipopts.h.
std::string define_line(std::string_view option, std::size_t value);

/// Who held one resource at one moment.
Section snapshot_section(std::string_view moment, const Snapshot& snapshot);
/// One sentence on the largest holder; empty if nothing was held.
std::string largest_holder(const Snapshot& snapshot);
/// The heap's blocks and holes. `failure` is the step that found no room in them, or null. The section refers
/// to both. Sizes are shown as requests are, without the `header`, if that is known.
Section layout_section(const std::string& title, const std::vector<NamedBlock>& layout, std::size_t capacity,
                       const HeapStep* failure, std::size_t header = 0);
Section frames_section(const FrameCounts& frames);
/// The settings that were assumed, as flags. `swept` ones are left out.
Section settings_section(const Settings& settings, const std::vector<std::string>& swept = {});

}  // namespace pbufkit::app
