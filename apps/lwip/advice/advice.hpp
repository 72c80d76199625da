// A capture can show that a limit is too small, but not what the application allocates nor what a starved
// device failed to do. So only the device's own counters can lower a limit, or call it large enough.
#pragma once

#include "advice/sizing.hpp"

namespace pbufkit::app::lwip {

struct Advice {
    Report report;
    RunVerdict verdict;
    std::vector<Sizing> sizings;
    std::vector<std::pair<Sign, Sighting>> signs;
    std::vector<Suspect> suspects;            ///< Those that the signs and the counters point at.
    std::vector<std::string_view> likeliest;  ///< Up to three names, of those and of what needs more.
    std::optional<std::size_t> ram_configured;
    std::optional<std::size_t> ram_recommended;
    /// Where only the counters are missing: what they would save, if they agree with the model.
    std::optional<std::size_t> probable_saving;
    std::vector<Problem> problems;  ///< What remains wrong once the recommendations are taken.
    std::vector<std::string> assumptions;
    bool has_device = true;     ///< Without one, nothing is recommended but what is configured.
    std::vector<Doubt> doubts;  ///< With any, nothing is lowered.
};

/// The result refers to `given`.
Advice advise(const Followed& followed, const Options& options, const Given& given);

}  // namespace pbufkit::app::lwip
