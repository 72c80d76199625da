#pragma once

#include "capture/capture_source.hpp"

namespace pbufkit::app {

/// What a run produces besides its report. Empty paths mean nothing.
struct RunOutputs {
    std::string replies{};
    std::string annotated{};
    bool keeps_timeline = false;
    Progress progress{};
};

/// Feeds a capture to the echo server on a virtual clock. Trouble after the start ends up in `Report::error`.
Report replay(const CaptureInput& input, const Settings& settings, const RunOutputs& outputs = {});

}  // namespace pbufkit::app
