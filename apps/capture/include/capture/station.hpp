#pragma once

#include <algorithm>

#include "pbufkit/netif/frame.hpp"
#include "support/units.hpp"

namespace pbufkit::app {

/// The device whose point of view we take.
struct Station {
    Ipv4Address address;
    MacAddress mac;
    std::vector<Ipv6Address> addresses6{};

    /// An IPv4 address is given as its mapping.
    [[nodiscard]] bool has(const Ipv6Address& other) const;
    [[nodiscard]] bool is_source_of(const netif::Headers& frame) const {
        return frame.ip ? frame.ip->source == address : frame.ip6 && has(frame.ip6->source);
    }
    [[nodiscard]] bool is_destination_of(const netif::Headers& frame) const {
        return frame.ip ? frame.ip->destination == address : frame.ip6 && has(frame.ip6->destination);
    }

    [[nodiscard]] bool sent(const netif::Headers& frame) const {
        if (frame.ip ? frame.ip->source == address : frame.ip6 && sent_ipv6(frame)) return true;
        // On a loopback interface both hardware addresses are the same, and tell nothing.
        return frame.ethernet && frame.ethernet->source == mac && frame.ethernet->destination != mac;
    }

    /// Whether its hardware would let the frame in.
    [[nodiscard]] bool accepts(const netif::Headers& frame) const {
        return !frame.ethernet || frame.ethernet->destination == mac ||
               frame.ethernet->destination.is_group();
    }

private:
    [[nodiscard]] bool sent_ipv6(const netif::Headers& frame) const {
        // Another station defends its IPv6 address by advertising it, from that address, to all nodes.
        const bool is_rival = frame.ip6->destination.is_multicast() && frame.ethernet->source != mac;
        return has(frame.ip6->source) && !is_rival;
    }
};

/// As far as they are known.
struct DeviceAddresses {
    std::optional<Subnet> ip;
    std::vector<Subnet6> ip6;
    std::optional<MacAddress> mac;

    [[nodiscard]] bool has_address() const { return ip || !ip6.empty(); }
    /// With those of `echo` for what is not known.
    [[nodiscard]] Station station() const {
        Station station{ip ? ip->address : Ipv4Address::of(192, 0, 2, 2),
                        mac.value_or(MacAddress{{2, 0, 0, 0, 0, 2}})};
        for (const Subnet6& subnet : ip6) station.addresses6.push_back(subnet.address);
        return station;
    }
    /// The address by which reports call the device.
    [[nodiscard]] std::string name() const {
        return ip || ip6.empty() ? format(station().address) : format(ip6[0].address);
    }
};

}  // namespace pbufkit::app
