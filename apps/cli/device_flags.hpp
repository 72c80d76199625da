// The flags that describe a board on our stack.
#pragma once

#include "lwip_flags.hpp"
#include "output_flags.hpp"
#include "rig/report.hpp"

namespace pbufkit::app {

/// What a command has gathered from its flags, for the outputs.
struct Inputs {
    std::vector<std::string> files;
    std::vector<std::string> warnings;
    Rerun rerun;
};

void declare_setting(const FlagGroup& group, const NumericSetting& setting, const Settings& defaults,
                     Flags& flags);
void declare_addresses(CLI::App& app, Flags& flags);

class DeviceFlags {
public:
    enum class Scope : std::uint8_t { heap, all };

    DeviceFlags(CLI::App& app, Scope scope, Settings defaults = {});

    /// Flags override `--lwipopts`, which overrides the defaults.
    Settings settings(Inputs& inputs);

private:
    void declare_group(const FlagGroup& group, SettingGroup settings);

    Settings defaults_;
    Flags given_;
    bool lacks_ipv6_ = false;
    LwipFlags lwip_;
};

/// Of `echo` and `replay`.
int publish_run(const OutputFlags& output, Report report, const Inputs& inputs);

}  // namespace pbufkit::app
