#pragma once

#include "pbufkit/netif/frame.hpp"

namespace pbufkit::app {

/// The headers with which a peer's messages reach the device. An IPv4 address is given as its mapping.
struct Envelope {
    wire::EthernetHeader ethernet;
    Ipv6Address peer;
    Ipv6Address device;

    /// That of a frame which the device received, or else of the answer to one that it sent.
    static Envelope of(const netif::Headers& headers, bool is_outbound);

    /// Makes `frame` of a TCP segment or an ICMPv6 message, and puts its checksum right.
    void wrap(std::uint8_t protocol, wire::Bytes message, std::vector<std::byte>& frame) const;
};

/// For a station whose hardware address the capture does not show.
inline constexpr MacAddress made_up_mac{{0x02, 0xFD, 0, 0, 0, 1}};

/// The address of another station like that one. For IPv4 it is in 198.18.0.0/15, which RFC 2544 keeps for
/// tests. `index` is from 1 to 1023.
Ipv6Address sibling_of(const Ipv6Address& address, std::size_t index);

}  // namespace pbufkit::app
