#pragma once

#include "inspect/firmware/firmware.hpp"

namespace pbufkit::app::inspect {

/// Reads the board behind the GDB server at HOST:PORT. It is halted only while its RAM is read.
Inspection inspect_target(const Firmware& firmware, const std::string& server);

}  // namespace pbufkit::app::inspect
