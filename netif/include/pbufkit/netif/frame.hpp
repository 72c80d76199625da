// Ethernet frames outside the store, and their headers.
#pragma once

#include <optional>
#include <vector>

#include "pbufkit/stack/link.hpp"
#include "pbufkit/stack/wire/arp.hpp"
#include "pbufkit/stack/wire/ethernet.hpp"
#include "pbufkit/stack/wire/ipv6.hpp"
#include "pbufkit/stack/wire/tcp.hpp"
#include "pbufkit/stack/wire/udp.hpp"

namespace pbufkit::netif {

using wire::Bytes;

/// Room for Ethernet with two tags, and IPv4 and TCP with all the options they can have. IPv6 with a fragment
/// header takes less.
inline constexpr std::size_t max_headers_size =
    wire::EthernetHeader::max_size + wire::Ipv4Header::max_size + wire::TcpHeader::max_size;

struct Frame {
    Bytes bytes;             ///< At least the headers. What is missing counts as zeros.
    std::size_t length = 0;  ///< On the wire.
    bool truncated = false;  ///< The capture kept only a part, so checksums cannot match.
    bool in_place = false;   ///< All its bytes already lie in the buffers that the pool will give next.
};

/// As much as could be parsed.
struct Headers {
    std::optional<wire::EthernetHeader> ethernet;
    std::optional<wire::Ipv4Header> ip;
    std::optional<wire::Ipv6Header> ip6;
    std::optional<wire::TcpHeader> tcp;
    std::optional<wire::UdpHeader> udp;
    wire::FragmentHeader fragment;     ///< Of either family.
    std::uint8_t protocol = 0;         ///< Of what follows the IP header and any extension headers.
    std::size_t transport_at = 0;      ///< Where that starts in the frame.
    std::size_t transport_length = 0;  ///< Taken from the frame where an offload left the IP length 0.

    explicit Headers(const Frame& frame);

    [[nodiscard]] bool is_ip() const { return ip || ip6; }
    /// These two need `is_ip()`. An IPv4 address comes as its mapping.
    [[nodiscard]] Ipv6Address source() const { return ip6 ? ip6->source : Ipv6Address::mapping(ip->source); }
    [[nodiscard]] Ipv6Address destination() const {
        return ip6 ? ip6->destination : Ipv6Address::mapping(ip->destination);
    }
    /// Whether it is a whole TCP segment.
    [[nodiscard]] bool is_segment() const { return tcp && !fragment.is_part(); }
    /// The type of an ICMP or ICMPv6 message.
    [[nodiscard]] std::optional<std::uint8_t> icmp_type(const Frame& frame) const;
    [[nodiscard]] std::size_t tcp_payload() const { return transport_length - tcp->size; }
    [[nodiscard]] std::optional<wire::ArpMessage> arp(const Frame& frame) const;
    /// The conversation, seen from the receiver or, with `outbound`, from the sender.
    [[nodiscard]] Flow flow(bool outbound = false) const;
};

inline Flow Headers::flow(bool outbound) const {
    Flow flow{.protocol = protocol};
    if (ip) flow.remote_address = (outbound ? ip->destination : ip->source).value;
#if PBUFKIT_IPV6
    if (ip6) flow.remote_address6 = (outbound ? ip6->destination : ip6->source).octets;
#endif
    if (tcp || udp) {
        flow.remote_port = tcp ? tcp->source_port : udp->source_port;
        flow.local_port = tcp ? tcp->destination_port : udp->destination_port;
        if (outbound) std::swap(flow.remote_port, flow.local_port);
    }
    return flow;
}

/// A host leaves checksums for its network card to finish, so a frame that was captured above the card has
/// zero there, or only the pseudo-header's sum. This finds those. Checksums that are merely wrong are not.
Verified unfinished_checksums(const Frame& frame, const Headers& headers);

/// The packet's bytes in one piece, copied to `scratch` only if they have to be.
Bytes flatten(const Packet& packet, std::vector<std::byte>& scratch);

}  // namespace pbufkit::netif
