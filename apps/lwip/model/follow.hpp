#pragma once

#include "lwip/model/observed.hpp"
#include "lwip/model/script_runner.hpp"
#include "sim/replay.hpp"

namespace pbufkit::app::lwip {

/// What lwIP held during a capture.
struct Followed {
    Peaks floor;
    Peaks estimate;
    Peaks cautious;
    Peaks ceiling;
    Report report;  ///< Of the estimate.
    Observed observed;
    InputQueue likely_input;
    InputQueue worst_input;
    bool names_device = false;      ///< Some frame is from or to its address.
    bool shows_ip_traffic = false;  ///< And not only ARP.
    bool shows_sending =
        true;  ///< Otherwise the capture has one direction only, or too little of each header.
    std::size_t older_connections = 0;
    std::size_t largest_reassembled = 0;  ///< In pool buffers.
    bool overran_options = false;         ///< The device did what its options do not allow.
};

/// Follows the capture in both directions and makes the allocations that lwIP made. It reads only headers.
Followed follow(const CaptureInput& input, const Settings& settings, const Options& options,
                const Target& target, const RunOutputs& outputs);

}  // namespace pbufkit::app::lwip
