// Sizes for an application on lwIP: measured with ample memory, and then proved with those very numbers.
#pragma once

#include "rig/faulty_wire.hpp"
#include "rig/report.hpp"

namespace pbufkit::app {

/// How much harder than the given traffic a run is.
struct Hardship {
    std::size_t crowd = 1;  ///< Times as many clients.
    double loss = 0;
    Outage outage{};
    std::uint64_t seed = 0;  ///< Added to the given one.
};

/// Several threads may call it at once.
using RunOnDay = std::function<Report(const Hardship&, const Settings&, const RunOutputs&)>;

using Sizes = std::map<std::string, std::uint64_t, std::less<>>;

/// One set of lines for lwipopts.h.
struct ProvedSizes {
    Sizes peaks;           ///< Of the heap, the highest end of any block, which counts its holes.
    Sizes sizes;           ///< Not of what had no bound and was never used.
    std::size_t runs = 0;  ///< In which nothing failed with these sizes. With 0 they are no advice.
    std::uint64_t ram = 0;
};

struct SizedOption {
    std::string name;
    std::optional<std::uint64_t> configured{};  ///< None if the build sets no bound.
    std::uint64_t least = 0;
    std::string why_least{};
    std::uint64_t for_windows =
        0;  ///< On a worse day, what the peers may send while lwIP's thread cannot run.

    [[nodiscard]] bool is_below(std::uint64_t peak) const { return configured.value_or(peak) < peak; }
};

struct SizingReport {
    Report ample;  ///< On the given traffic, or else the run in which the application misbehaved.
    Hardship its_day;
    std::optional<FirstFailure> as_configured;  ///< On the given traffic.
    bool is_short_on_worse_day = false;         ///< As configured.
    std::uint64_t ram_configured = 0;
    std::vector<SizedOption> options;
    Hardship worse_day;
    ProvedSizes for_traffic;
    ProvedSizes for_worse_day;
    RunVerdict verdict;
};

SizingReport size_by_running(const Settings& settings, const RunOnDay& run, const Keeps& keeps,
                             const Progress& progress = {});

Page sizing_page(const SizingReport& report, const Rerun& rerun);
std::string to_json(const SizingReport& report);

}  // namespace pbufkit::app
