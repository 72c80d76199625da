#pragma once

#include "capture/capture_source.hpp"

namespace pbufkit::app {

/// What is known of the device beforehand.
struct Wanted {
    /// What an lwIP offers in its SYN, by its options.
    struct Lwip {
        std::size_t window = 0;
        std::size_t mss = 0;
    };

    LocalPort echo_port;
    std::optional<Lwip> lwip{};  ///< Without it, the device is whoever is asked for echoes.
};

struct Found {
    std::optional<std::string> warning;
    std::vector<std::string> candidates;  ///< If several stations fit equally well: all their addresses.
};

/// Fills in what `addresses` lacks from the first 10,000 frames. What is not found stays empty. Throws a
/// `Failure` if the file is no capture.
Found find_device(const CaptureInput& input, const Wanted& wanted, DeviceAddresses& addresses);

}  // namespace pbufkit::app
