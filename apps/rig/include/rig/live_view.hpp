#pragma once

#include "rig/rig.hpp"

namespace pbufkit::app {

/// Gauges by holder, rates and drops of a running server.
class LiveView {
public:
    std::string draw(Rig& rig, Time now);

private:
    FrameCounts before_;
    Time drawn_at_{};
};

}  // namespace pbufkit::app
