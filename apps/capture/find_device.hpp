#pragma once

#include "capture/capture_source.hpp"

namespace pbufkit::app {

enum class Role : std::uint8_t {
    echo_server,  ///< Whoever is asked for echoes.
    lwip_device,  ///< Whoever talks like lwIP.
};

struct DeviceAddresses {
    std::optional<Subnet> ip;
    std::optional<MacAddress> mac;
};

/// Fills in what `addresses` lacks from the first 10,000 frames. If no IPv4 address is found, `ip` stays
/// empty. Gives a warning, if there is cause. Throws a `Failure` if the file is no capture.
std::optional<std::string> find_device(const CaptureInput& input, Role role, LocalPort echo_port,
                                       DeviceAddresses& addresses);

}  // namespace pbufkit::app
