// The same run over a range of one or two settings.
#pragma once

#include "rig/report.hpp"
#include "support/progress.hpp"

namespace pbufkit::app {

inline constexpr std::size_t max_sweep_points = 10'000;

struct Axis {
    std::string name;
    std::vector<std::string> values{};     ///< As a flag takes them. Numbers rise.
    std::vector<std::uint64_t> numbers{};  ///< Empty for a setting that is a choice.

    /// Whether it sizes memory, so that more of it should never do worse.
    [[nodiscard]] bool is_capacity() const;

    /// "pool-size=1..64", "heap-size=2000..16000:500" or "heap=first-fit,tlsf".
    static Axis parse(const std::string& text);
};

struct SweepPoint {
    std::array<std::size_t, 2> place{};  ///< On each axis.
    RunVerdict verdict{};
    std::optional<Doubt> misconduct{};
    std::uint64_t lost = 0;
    std::uint64_t unsent = 0;
    std::uint64_t failures = 0;
    std::uint64_t ram = 0;
    std::size_t pool_peak = 0;
    HeapStats heap{};
    double fragmentation = 0;  ///< At the heap's peak, the share of free bytes outside the largest hole.
    std::optional<double> goodput{};
    std::optional<Snapshot> first_to_fail{};  ///< Without its holders.
};

struct SweepReport {
    std::string source;
    Settings settings;
    std::vector<Axis> axes;
    std::vector<SweepPoint> points;  ///< The last axis runs fastest. After Ctrl-C, those that had begun.
    /// With one axis, the first point from which on nothing fails; with two, the lossless one of least RAM.
    std::optional<std::size_t> best;
    RunVerdict verdict;
    std::vector<std::string> warnings;
    std::string error;

    [[nodiscard]] const std::string& value(const SweepPoint& point, std::size_t axis) const {
        return axes[axis].values[point.place[axis]];
    }
};

/// Runs the points on every core.
SweepReport sweep(const std::vector<Axis>& axes, const Settings& base, const Run& run,
                  const Progress& progress = {});

Page sweep_page(const SweepReport& sweep, const Rerun& rerun);
std::string to_json(const SweepReport& sweep);
std::string to_csv(const SweepReport& sweep);

// Each of these refers to the sweep, which must outlive it. The grid is for two settings.
Section loss_chart(const SweepReport& sweep);
Section goodput_chart(const SweepReport& sweep);
Section loss_grid(const SweepReport& sweep);

/// The command for a sweep of what sizes that resource, up to its capacity or well beyond.
std::string sweep_command(const Rerun& rerun, const Snapshot& resource, const Settings& base,
                          bool goes_beyond);

}  // namespace pbufkit::app
