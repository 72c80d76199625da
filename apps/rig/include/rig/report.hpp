#pragma once

#include "analysis/recorder.hpp"
#include "render/json.hpp"
#include "rig/settings.hpp"
#include "support/progress.hpp"
#include "support/rerun.hpp"

namespace pbufkit::app {

/// The findings of a run, with the device that they hold for.
struct Report : Findings {
    Settings settings;
};

/// What a run produces besides its report. Empty paths mean nothing.
struct RunOutputs {
    std::string replies{};
    std::string annotated{};
    std::string recording{};  ///< Of both directions.
    Keeps keeps{};
    Progress progress{};
};

Page run_page(const Report& report, const Rerun& rerun);
std::string to_json(const Report& report);

Json json_of(const Settings& settings);
/// The settings that were assumed, as flags. `swept` ones are left out.
Section settings_section(const Settings& settings, const std::vector<std::string>& swept = {});

}  // namespace pbufkit::app
