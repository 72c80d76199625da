#pragma once

#include "inspect/inspection.hpp"

namespace pbufkit::app::inspect {

inline constexpr std::size_t max_console_size = std::size_t{256} << 20U;

/// `text` is a console's bytes as they were logged, line noise included.
Inspection inspect_console(const std::string& source, std::string_view text);

}  // namespace pbufkit::app::inspect
