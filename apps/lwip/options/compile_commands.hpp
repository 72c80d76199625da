#pragma once

#include "options/preprocessor.hpp"

namespace pbufkit::app::lwip {

/// Adds the `-I`, `-D` and `-U` with which the build compiles lwIP, by its `compile_commands.json`. Those
/// that `file` has already take precedence. If it has no path, it gets the `lwipopts.h` that the compiler
/// would find.
void add_compile_commands(const std::string& path, OptionsFile& file);

}  // namespace pbufkit::app::lwip
