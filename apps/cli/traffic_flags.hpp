#pragma once

#include "capture/find_device.hpp"
#include "device_flags.hpp"
#include "rig/sizing.hpp"

namespace pbufkit::app {

struct CaptureFlags {
    explicit CaptureFlags(CLI::App& app);

    /// Opens the capture, and finds in it what `device` lacks.
    CaptureInput open(const Wanted& wanted, DeviceAddresses& device, Inputs& inputs);

    std::string path;
    Flags given;
    bool promiscuous = false;
    bool strict_checksums = false;
    std::vector<std::string> candidates;  ///< Once open, if several of its stations could be the device.
};

using Runner = std::function<Report(const Settings&, const RunOutputs&)>;

/// A capture or a scenario.
struct TrafficFlags {
    explicit TrafficFlags(CLI::App& app);

    /// Several threads may call it at once. `--fail-at` goes into the settings.
    Runner runner(Settings& settings, Inputs& inputs);
    /// The same, for the traffic as it is given and for any day that is harder.
    RunOnDay runner_for_any_day(Settings& settings, Inputs& inputs);
    [[nodiscard]] bool has_more_than_a_capture() const {
        return !given.empty() || !faults.empty() || !copies.empty() || !fail_at.empty();
    }

    CaptureFlags capture;
    Flags given;  ///< Of a scenario.
    Flags faults;
    std::string copies;
    std::string fail_at;
};

}  // namespace pbufkit::app
