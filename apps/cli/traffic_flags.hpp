#pragma once

#include "capture/find_device.hpp"
#include "device_flags.hpp"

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

    CaptureFlags capture;
    Flags given;  ///< Of a scenario.
    Flags faults;
    std::string copies;
    std::string fail_at;
};

}  // namespace pbufkit::app
