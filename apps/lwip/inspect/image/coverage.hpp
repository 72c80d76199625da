// Which memory an image must have, and whether it is this firmware's.
#pragma once

#include "inspect/image/layout.hpp"

namespace pbufkit::app::inspect {

inline constexpr std::uint64_t usual_stack_size = 8192;

/// From the end of the variables below it, to the top of the stack that `main` starts on. The C library's
/// heap grows into it from below. Empty if the firmware does not say where it is.
Range main_stack_area(const Firmware& firmware);

/// All memory that can hold a block or a pointer to one. A heap's place is known only once the variables are.
std::vector<Range> needed_ranges(const Firmware& firmware, const Image& image);

/// Throws a `Failure` if the image cannot be that of a device that runs this firmware.
void check_same_build(const Device& device, const Layout& layout, const std::string& source);

/// Debuggers save memory as text too, and such a file is easily taken for a dump.
/// Throws a `Failure` that names the format, if a region is such text.
void check_plain_dumps(const Memory& memory);

}  // namespace pbufkit::app::inspect
