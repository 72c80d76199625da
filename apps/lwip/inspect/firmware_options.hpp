// lwIP's options, as far as a firmware shows them.
#pragma once

#include "inspect/firmware/firmware.hpp"
#include "options/options.hpp"

namespace pbufkit::app::inspect {

/// The `Option::origin` of a value that is only lwIP's default, because the firmware does not show it.
inline constexpr std::string_view not_in_firmware = "not in the ELF";

/// Whether lwIP's own files were compiled without debug information, as a vendor's library often is.
bool lacks_lwip_types(const Firmware& firmware);

/// `file` is the firmware's lwipopts.h, if the user gave that too. Where they differ, the firmware is right.
lwip::Options options_in(const Firmware& firmware, const std::optional<lwip::Options>& file);

}  // namespace pbufkit::app::inspect
