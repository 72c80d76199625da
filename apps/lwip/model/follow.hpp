#pragma once

#include "capture/capture_source.hpp"
#include "model/observed.hpp"
#include "model/script_runner.hpp"

namespace pbufkit::app::lwip {

/// The device that a capture is taken to be of.
struct Device : DeviceAddresses, detail::DeviceConfig {};

struct Report : Findings {
    Device device;
};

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
    /// Otherwise the capture has one direction only, or too little of each header.
    bool shows_sending = true;
    std::size_t older_connections = 0;
    std::size_t largest_reassembled = 0;  ///< In pool buffers.
    bool overran_options = false;         ///< The device did what its options do not allow.
};

/// Follows the capture in both directions and makes the allocations that lwIP made. It reads only headers.
Followed follow(const CaptureInput& input, const Device& device, const Options& options, const Target& target,
                const Keeps& keeps, const Progress& progress);

}  // namespace pbufkit::app::lwip
