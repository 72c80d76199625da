#pragma once

#include "capture/capture_source.hpp"
#include "rig/report.hpp"

namespace pbufkit::app {

/// Feeds a capture to the echo server on a virtual clock. Trouble after the start ends up in `Report::error`.
Report replay(const CaptureInput& input, const Settings& settings, const RunOutputs& outputs = {});

}  // namespace pbufkit::app
