#pragma once

#include "analysis/frame_tally.hpp"
#include "analysis/recorder.hpp"
#include "capture/capture_source.hpp"
#include "sim/report.hpp"

namespace pbufkit::app {

/// What a run produces besides its report. Empty paths mean nothing.
struct RunOutputs {
    std::string replies{};
    std::string annotated{};
    Keeps keeps{};
    Progress progress{};
};

/// Counts a record as read and, if it has no frame to play, as skipped. Gives the reason for that.
std::optional<Skip> count_arrival(FrameTally& tally, const CaptureSource::Arrival& arrival);

/// Feeds a capture to the echo server on a virtual clock. Trouble after the start ends up in `Report::error`.
Report replay(const CaptureInput& input, const Settings& settings, const RunOutputs& outputs = {});

}  // namespace pbufkit::app
