#pragma once

#include "device_flags.hpp"

namespace pbufkit::app {

/// The flags that make a user's program the board.
class AppFlags {
public:
    /// `size` chooses the sizes itself, and has the driver's flags with or without an application.
    enum class Use : std::uint8_t { one_run, many_runs, sizing };

    AppFlags(CLI::App& app, Use use);

    [[nodiscard]] bool is_any_given() const {
        return !given_.empty() || !arguments_.empty() || !sizes_.empty();
    }
    void apply(Settings& settings, Inputs& inputs) const;

private:
    [[nodiscard]] Program program(Inputs& inputs) const;

    Flags given_;
    std::vector<std::string> arguments_;
    std::vector<std::string> sizes_;
};

}  // namespace pbufkit::app
