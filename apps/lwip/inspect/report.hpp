#pragma once

#include "inspect/inspection.hpp"
#include "render/page.hpp"

namespace pbufkit::app::inspect {

Page inspect_page(const Inspection& inspection);
std::string to_json(const Inspection& inspection);
/// The blocks of an image, or the pools of a console.
std::string to_csv(const Inspection& inspection);

// What the pages of a console and of a RAM image share: the counters, and what follows from them.

/// The headline, and a line for each limit. `trouble` is a sentence on a leak or on corruption, or empty.
/// `all_clear` is the headline if nothing is wrong.
Page opening_of(const Inspection& inspection, const std::string& trouble, const std::string& all_clear);
Section advice_section(const Inspection& inspection);
Section usage_section(const Inspection& inspection);
void drop_empty_sections(Page& page);

Page image_page(const Inspection& inspection, const std::vector<HeldBlock>& blocks);

}  // namespace pbufkit::app::inspect
