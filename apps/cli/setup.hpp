// From what was typed to what a run needs.
#pragma once

#include "capture/find_device.hpp"
#include "cli/commands.hpp"
#include "lwip/options/options.hpp"
#include "report/pages.hpp"
#include "sim/scenario.hpp"

namespace pbufkit::app {

struct Setup {
    Settings settings;
    std::optional<lwip::Options> lwip;  ///< With the flags' values in place of the file's.
    std::vector<std::string> input_files;
    std::vector<std::string> warnings;
    std::vector<std::string> candidates;  ///< If several stations of the capture could be the device.
    Rerun rerun;
};

/// `options.names_lwip()` must hold.
lwip::Options read_lwip_options(const DeviceOptions& options);
/// All that were read for `file`, which no output may overwrite.
std::vector<std::string> files_behind(const lwip::Options& file, const DeviceOptions& options);
/// For `Rerun::preprocessor_flags`.
std::string preprocessor_flags(const DeviceOptions& options);

/// Flags override `--lwipopts`, which overrides `defaults`.
Setup make_setup(const DeviceOptions& options, const Settings& defaults = {});

/// Opens the capture, and finds the device's addresses in it.
CaptureInput open_capture(const TrafficOptions& options, const std::optional<Wanted::Lwip>& lwip,
                          Setup& setup);

using Runner = std::function<Report(const Settings&, const RunOutputs&)>;

/// Runs the capture or the scenario that the options name. Several threads may call it at once.
Runner make_runner(const TrafficOptions& options, Setup& setup);

}  // namespace pbufkit::app
