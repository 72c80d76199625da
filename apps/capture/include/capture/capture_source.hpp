#pragma once

#include <functional>

#include "capture/clock_steps.hpp"
#include "capture/frame_filter.hpp"
#include "capture/link_converter.hpp"
#include "pbufkit/netif/capture_reader.hpp"
#include "support/progress.hpp"
#include "support/units.hpp"

namespace pbufkit::app {

/// A capture and how to play it.
struct CaptureInput {
    std::shared_ptr<const netif::CaptureFile> file;
    FrameFilter filter;
    double speed = 1;
    std::uint64_t loops = 1;
    bool promiscuous = false;
    bool strict_checksums = false;
    /// If it is given, all the loops are played once more after this pause.
    std::optional<Time> encore_after{};
};

/// Reads a capture as Ethernet frames on a clock that starts at 0 and never steps back.
class CaptureSource {
public:
    struct Arrival {
        std::uint64_t number = 0;
        Time time{};
        std::size_t wire_length = 0;
        std::size_t kept_length = 0;  ///< Less than that, if a short snap length cut it off.
        std::uint16_t link_type = 0;
        bool is_converted = false;  ///< Otherwise the link type is unknown, and there is no frame.
        bool passes_filter = false;
        netif::Frame frame;
    };

    CaptureSource(const CaptureInput& input, const Station& station, Progress progress);

    /// The frame is valid until the next call. Damage throws a `Failure`, and so does Ctrl-C.
    bool next(Arrival& arrival);

    /// From now on no gap between records is over an hour. Captures that were joined have gaps of years, and
    /// a live connection would spend them on keep-alives.
    void shorten_silences() { longest_gap_ = std::chrono::hours{1}; }

    /// The capture's time at 0.
    [[nodiscard]] Time epoch() const { return epoch_; }
    /// Counts from 1 in each pass.
    [[nodiscard]] std::uint64_t position() const { return reader_->records_read(); }
    [[nodiscard]] std::uint64_t pass() const { return pass_; }
    [[nodiscard]] bool is_in_encore() const { return pass_ >= input_.loops; }
    void add_warnings(std::vector<std::string>& warnings) const;

private:
    [[nodiscard]] std::uint64_t passes() const { return input_.loops * (input_.encore_after ? 2 : 1); }
    bool start_next_pass();
    [[nodiscard]] Time arrival_of(Time stamp) const;

    const CaptureInput& input_;
    Progress progress_;
    LinkConverter converter_;
    ClockSteps clock_;
    std::optional<netif::CaptureReader> reader_;
    netif::Record record_;
    std::uint64_t pass_ = 0;
    std::uint64_t arrivals_ = 0;
    Time epoch_{};
    Time pass_start_{};
    Time now_{};
    Time longest_gap_ = never;
    Time cut_out_{};
    std::uint64_t gaps_shortened_ = 0;
};

}  // namespace pbufkit::app
