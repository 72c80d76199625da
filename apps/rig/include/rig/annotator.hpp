#pragma once

#include <deque>

#include "analysis/recorder.hpp"
#include "pbufkit/netif/capture_reader.hpp"
#include "pbufkit/netif/capture_writer.hpp"
#include "support/output_file.hpp"

namespace pbufkit::app {

/// Writes the capture again with a comment on each record. Verdicts come late and out of order, so it keeps
/// only them and reads the records a second time, behind the main pass.
class Annotator {
public:
    Annotator(const netif::CaptureFile& capture, const std::string& path) : reader_(capture), file_(path) {}

    /// Record numbers count up from 1 with each call.
    void begin_record() { pending_.emplace_back(); }
    void settle(std::uint64_t number, Fate fate);
    /// From now on records are kept back for a while, in case of `blame`.
    void expect_blame();
    /// A live peer's frame that stands for that record met this fate, before or after the record's own time.
    void blame(std::uint64_t number, Fate fate);
    /// Notes what is in use now that the record has arrived, and writes those that are settled.
    void end_record(const Recorder& recorder);
    void finish();

private:
    struct Outcome {
        std::optional<Fate> fate;
        std::size_t buffers = 0;
        std::size_t heap_bytes = 0;
    };

    void write_settled();

    netif::CaptureReader reader_;
    OutputCapture<netif::PcapngWriter> file_;
    std::deque<Outcome> pending_;
    std::map<std::uint64_t, Fate> blamed_;
    std::size_t held_back_ = 0;
    std::uint64_t written_ = 0;
    std::size_t pool_size_ = 0;
    std::size_t heap_size_ = 0;
};

}  // namespace pbufkit::app
