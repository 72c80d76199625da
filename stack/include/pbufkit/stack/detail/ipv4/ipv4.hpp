#pragma once

#include "pbufkit/stack/detail/context.hpp"

namespace pbufkit::detail {

/// How a neighbour is reached.
struct LinkAddress {
    MacAddress mac;
    wire::VlanTags vlan;
};

struct Route {
    Ipv4Address destination;
    std::uint8_t protocol = 0;
};

/// Adds the IPv4 and Ethernet headers and hands the datagram to the driver, in fragments if it must.
Status transmit_datagram(Context& context, Packet&& packet, Route route, const LinkAddress& next_hop);

/// The start of the TCP or UDP checksum of a datagram from this stack.
inline Checksum pseudo_header(const Context& context, Route route, std::size_t length) {
    return wire::Ipv4Header{context.config.address, route.destination, route.protocol}.pseudo_header(length);
}

}  // namespace pbufkit::detail
