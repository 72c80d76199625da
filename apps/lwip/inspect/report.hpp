#pragma once

#include "inspect/inspection.hpp"
#include "render/page.hpp"

namespace pbufkit::app {

Page inspect_page(const inspect::Inspection& inspection);
std::string to_json(const inspect::Inspection& inspection);
/// The blocks of an image, or the pools of a console.
std::string to_csv(const inspect::Inspection& inspection);

// What the pages of a console and of a RAM image share: the counters, and what follows from them.

/// A list that is cut short after a few names.
std::string first_few(const std::vector<std::string>& names);

/// The headline, and a line for each limit. `trouble` is a sentence on a leak or on corruption, or empty.
/// `all_clear` is the headline if nothing is wrong.
Page opening_of(const inspect::Inspection& inspection, const std::string& trouble,
                const std::string& all_clear);
Section advice_section(const inspect::Inspection& inspection);
Section usage_section(const inspect::Inspection& inspection);
void drop_empty_sections(Page& page);

Page image_page(const inspect::Inspection& inspection, const std::vector<inspect::HeldBlock>& blocks);

}  // namespace pbufkit::app
