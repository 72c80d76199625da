#pragma once

#include "pbufkit/netif/frame.hpp"

namespace pbufkit::app {

/// The device whose point of view we take.
struct Station {
    Ipv4Address address;
    MacAddress mac;

    [[nodiscard]] bool sent(const netif::Headers& frame) const {
        if (frame.ip && frame.ip->source == address) return true;
        // On a loopback interface both hardware addresses are the same, and tell nothing.
        return frame.ethernet && frame.ethernet->source == mac && frame.ethernet->destination != mac;
    }

    /// Whether its hardware would let the frame in.
    [[nodiscard]] bool accepts(const netif::Headers& frame) const {
        return !frame.ethernet || frame.ethernet->destination == mac ||
               frame.ethernet->destination.is_group();
    }
};

}  // namespace pbufkit::app
