// Debuggers save memory as text too, and such a file is easily taken for a dump.
#pragma once

#include "inspect/firmware/memory.hpp"

namespace pbufkit::app::inspect {

/// Throws a `Failure` that names the format, if a region is such text.
void check_plain_dumps(const Memory& memory);

}  // namespace pbufkit::app::inspect
