#pragma once

#include "command_line.hpp"
#include "options/options.hpp"

namespace pbufkit::app {

/// Where the user's lwIP options are.
struct LwipFlags {
    LwipFlags(CLI::App& app, bool takes_elf);

    [[nodiscard]] bool names_header() const { return !header.path.empty() || !compile_commands.empty(); }
    [[nodiscard]] bool names_lwip() const { return names_header() || !elf.empty(); }

    /// With what the compile commands add.
    [[nodiscard]] lwip::OptionsFile options_file() const;
    /// `names_lwip()` must hold. Those of `option_flags` that are among `overrides` take the file's place.
    [[nodiscard]] lwip::Options read(const Flags& overrides = {}) const;
    /// All that were read for `options`, which no output may overwrite.
    [[nodiscard]] std::vector<std::string> files_behind(const lwip::Options& options) const;
    /// For `Rerun::preprocessor_flags`.
    [[nodiscard]] std::string preprocessor_flags() const;

    lwip::OptionsFile header;
    std::string compile_commands;
    std::string elf;
};

}  // namespace pbufkit::app
