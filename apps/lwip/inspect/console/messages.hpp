#pragma once

#include "inspect/console/statistics.hpp"

namespace pbufkit::app::inspect {

/// Adds what lwIP's debug and assertion messages say has run out, or is corrupt.
void read_messages(const Lines& lines, Inspection& inspection);

}  // namespace pbufkit::app::inspect
