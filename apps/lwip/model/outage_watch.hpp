#pragma once

#include "capture/station.hpp"
#include "model/observed.hpp"
#include "model/target.hpp"

namespace pbufkit::app::lwip {

/// Finds the silences of the device that a full heap cannot explain, and that ended.
class OutageWatch {
public:
    OutageWatch(Observed& observed, const Station& station, const Target& target)
        : observed_(observed), station_(station), target_(target) {}

    /// For the frames of both directions.
    void add(const netif::Frame& frame, const netif::Headers& headers, Time now, std::uint64_t number);

private:
    [[nodiscard]] bool skips_identification(const netif::Headers& headers);

    Observed& observed_;
    const Station& station_;
    const Target& target_;
    std::uint64_t last_sent_ = 0;
    Time first_ping_ = never;  // Since the last frame that the device sent.
    bool answers_pings_ = false;
    std::optional<std::uint16_t> identification_;
};

}  // namespace pbufkit::app::lwip
