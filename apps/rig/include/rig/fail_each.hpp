// The same run again and again, each time with another allocation that fails.
#pragma once

#include "rig/harm.hpp"

namespace pbufkit::app {

/// One kind of harm that the failures at one site did.
struct InjectionFinding {
    Harm harm;                     ///< In the first such run.
    std::uint64_t allocation = 0;  ///< That failed in it.
    std::uint64_t count = 0;       ///< Of such runs.
};

struct TriedSite {
    std::string name;
    std::uint64_t allocations = 0;
    std::uint64_t tried = 0;
    std::map<Harm::Kind, InjectionFinding> findings{};
};

struct FailEachReport {
    std::string source;
    Settings settings;
    std::vector<TriedSite> sites;  ///< In the order of their first allocations.
    RunVerdict undisturbed;
    bool can_tell_deafness = false;  ///< Some service answered at the end of the rehearsal.
    RunVerdict verdict;
    std::vector<std::string> warnings;
    std::string error;

    [[nodiscard]] std::uint64_t total(std::uint64_t TriedSite::*figure) const;
    [[nodiscard]] std::size_t finding_count() const;
};

/// Fails a few allocations of each site, on every core. If the settings name one, it fails only that.
FailEachReport fail_each(const Settings& settings, const Run& run, const Progress& progress = {});

/// The command that repeats the finding's run.
inline std::string command_for(const InjectionFinding& finding, const Rerun& rerun) {
    return rerun.command("exhaust", {{"fail-at", std::to_string(finding.allocation)}});
}

Page fail_each_page(const FailEachReport& report, const Rerun& rerun);
std::string to_json(const FailEachReport& report, const Rerun& rerun);
std::string to_csv(const FailEachReport& report);

}  // namespace pbufkit::app
