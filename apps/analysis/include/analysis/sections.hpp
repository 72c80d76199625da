// Parts that several pages share.
#pragma once

#include "analysis/findings.hpp"
#include "render/page.hpp"

namespace pbufkit::app {

struct NamedBlock {
    Block block;
    std::string id;
};

/// A request that found no room in a heap.
struct Refusal {
    std::size_t request = 0;
    std::size_t largest_hole = 0;
};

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
/// The heap's blocks and holes, to which the section refers. Sizes are shown as requests are, without the
/// `header`, if that is known.
Section layout_section(const std::string& title, const std::vector<NamedBlock>& layout, std::size_t capacity,
                       std::optional<Refusal> failure = {}, std::size_t header = 0);
Section frames_section(const FrameCounts& frames);
/// Every resource over time, if a history was kept. The section refers to `memory`.
void add_history_chart(const MemoryReport& memory, Page& page);

}  // namespace pbufkit::app
