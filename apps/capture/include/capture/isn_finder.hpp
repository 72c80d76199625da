#pragma once

#include "capture/capture_source.hpp"
#include "support/flow_cache.hpp"

namespace pbufkit::app {

/// A capture's peers acknowledge the numbers that the real device chose, so the stack must choose the same.
/// This reads a bounded distance ahead to find each connection's initial sequence number (ISN).
class IsnFinder {
public:
    IsnFinder(const CaptureInput& input, const Station& station)
        : input_(input), station_(station), converter_(station), reader_(std::in_place, *input.file) {}

    /// `source` is the main pass, which says how far is ahead.
    std::optional<std::uint32_t> find(const Flow& flow, std::uint32_t peer_initial,
                                      const CaptureSource& source);

private:
    struct Opening {
        std::uint32_t peer_initial = 0;
        std::optional<std::uint32_t> device_initial;
    };

    void inspect(const netif::Headers& headers);

    const CaptureInput& input_;
    Station station_;
    LinkConverter converter_;
    std::optional<netif::CaptureReader> reader_;
    std::uint64_t pass_ = 0;
    FlowCache<Opening> openings_;
};

}  // namespace pbufkit::app
