#pragma once

#include "pbufkit/netif/capture_writer.hpp"
#include "rig/report.hpp"
#include "support/output_file.hpp"

namespace pbufkit::app {

/// The capture files that a run writes of its own frames. Trouble with one throws a `Failure`.
class FrameFiles {
public:
    explicit FrameFiles(const RunOutputs& outputs) {
        if (!outputs.replies.empty()) replies_.emplace(outputs.replies);
        if (!outputs.recording.empty()) recording_.emplace(outputs.recording);
    }

    [[nodiscard]] bool is_recording() const { return recording_.has_value(); }
    void add_received(wire::Bytes frame, Time stamp) {
        if (recording_) recording_->writer().write(stamp, frame);
    }
    void add_sent(wire::Bytes frame, Time stamp) {
        add_received(frame, stamp);
        if (replies_) replies_->writer().write(stamp, frame);
    }
    /// Writing itself never throws, as it happens within the stack's calls.
    void check() {
        if (replies_) replies_->writer().check();
        if (recording_) recording_->writer().check();
    }
    void finish(std::string& error) {
        if (replies_) keep_first_failure(error, [this] { replies_->finish(); });
        if (recording_) keep_first_failure(error, [this] { recording_->finish(); });
    }

private:
    std::optional<OutputCapture<netif::CaptureWriter>> replies_;
    std::optional<OutputCapture<netif::CaptureWriter>> recording_;
};

}  // namespace pbufkit::app
