// Ethernet frames outside the store, and their headers.
#pragma once

#include <optional>
#include <vector>

#include "pbufkit/stack/link.hpp"
#include "pbufkit/stack/wire/arp.hpp"
#include "pbufkit/stack/wire/ethernet.hpp"
#include "pbufkit/stack/wire/ipv4.hpp"
#include "pbufkit/stack/wire/tcp.hpp"
#include "pbufkit/stack/wire/udp.hpp"

namespace pbufkit::netif {

using wire::Bytes;

/// Room for Ethernet with two tags, and IPv4 and TCP with all the options they can have.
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
    std::optional<wire::TcpHeader> tcp;
    std::optional<wire::UdpHeader> udp;
    std::size_t transport_at = 0;      ///< Where the IP payload starts in the frame.
    std::size_t transport_length = 0;  ///< Taken from the frame where an offload left the IP length 0.

    explicit Headers(const Frame& frame);

    [[nodiscard]] std::size_t tcp_payload() const { return transport_length - tcp->size; }
    [[nodiscard]] std::optional<wire::ArpMessage> arp(const Frame& frame) const;
    /// The conversation, seen from the receiver or, with `outbound`, from the sender.
    [[nodiscard]] Flow flow(bool outbound = false) const;
};

/// A host leaves checksums for its network card to finish, so a frame that was captured above the card has
/// zero there, or only the pseudo-header's sum. This finds those. Checksums that are merely wrong are not.
Verified unfinished_checksums(const Frame& frame, const Headers& headers);

/// The packet's bytes in one piece, copied to `scratch` only if they have to be.
Bytes flatten(const Packet& packet, std::vector<std::byte>& scratch);

}  // namespace pbufkit::netif
