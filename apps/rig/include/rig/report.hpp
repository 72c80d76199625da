#pragma once

#include "analysis/recorder.hpp"
#include "render/json.hpp"
#include "rig/allocation_list.hpp"
#include "rig/answers.hpp"
#include "rig/lwip_build.hpp"
#include "rig/settings.hpp"
#include "support/progress.hpp"
#include "support/rerun.hpp"

namespace pbufkit::app {

/// The findings of a run, with the device that they hold for.
struct Report : Findings {
    Settings settings;
    LwipBuild lwip;
    std::size_t crowd = 1;   ///< A scenario's clients, or the copies of a capture.
    std::uint64_t seed = 1;  ///< Of the wire's faults.
    // The rest is only of a run with an `Injection`.
    std::vector<AllocationGroup> allocations;  ///< Of a rehearsal.
    std::set<Answer> last_answers;             ///< In the check of the services, with which such a run ends.
    /// All of them. A conversation has the same `opening` both times that the capture is played.
    std::vector<Difference> differences;
};

/// What a run produces besides its report. Empty paths mean nothing.
struct RunOutputs {
    std::string replies{};
    std::string annotated{};
    std::string recording{};  ///< Of both directions.
    Keeps keeps{};
    Progress progress{};
};

/// The same traffic for any settings. Several threads may call it at once.
using Run = std::function<Report(const Settings&, const Progress&)>;

Page run_page(const Report& report, const Rerun& rerun);
std::string to_json(const Report& report);

Json json_of(const Settings& settings);
/// The settings that were assumed, as flags. `swept` ones are left out.
Section settings_section(const Settings& settings, const std::vector<std::string>& swept = {});

}  // namespace pbufkit::app
