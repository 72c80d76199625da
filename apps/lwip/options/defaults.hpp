// What lwIP assumes for the options that bear on memory.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "options/release.hpp"

namespace pbufkit::app::lwip {

struct Default {
    std::string_view name;
    std::string_view expression;
    bool is_main = false;  ///< Shown even when the user's file leaves it alone.
};

/// Those of lwIP 2.2.
std::span<const Default> defaults();
/// Null if the option is not among them.
const Default* find_default(std::string_view name);

/// A header to follow the user's: the defaults, and the macros of lwIP's that such files use.
std::string defaults_header(Release release);

}  // namespace pbufkit::app::lwip
