#pragma once

#include "device_flags.hpp"

namespace pbufkit::app {

/// The flags that make a user's program the board.
class AppFlags {
public:
    AppFlags(CLI::App& app, bool takes_debugger);

    /// Nothing, without `--app`.
    [[nodiscard]] std::optional<Program> program(Inputs& inputs) const;

private:
    Flags given_;
    std::vector<std::string> arguments_;
};

}  // namespace pbufkit::app
