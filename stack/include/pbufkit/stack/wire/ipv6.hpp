#pragma once

#include "pbufkit/stack/wire/ipv4.hpp"

namespace pbufkit::wire {

/// The values of `next_header` that name an extension header, or the end of the packet.
namespace extension {
inline constexpr std::uint8_t hop_by_hop = 0;
inline constexpr std::uint8_t routing = 43;
inline constexpr std::uint8_t fragment = 44;
inline constexpr std::uint8_t none = 59;
inline constexpr std::uint8_t destination = 60;

/// Of any but the fragment header, from its second byte.
constexpr std::size_t size(std::uint8_t length_field) { return (std::size_t{length_field} + 1) * 8; }
}  // namespace extension

/// ICMPv6's message types.
namespace icmp6 {
inline constexpr std::uint8_t unreachable = 1;
inline constexpr std::uint8_t packet_too_big = 2;
inline constexpr std::uint8_t time_exceeded = 3;
inline constexpr std::uint8_t echo_request = 128;
inline constexpr std::uint8_t echo_reply = 129;
inline constexpr std::uint8_t listener_query = 130;
inline constexpr std::uint8_t listener_report = 131;
inline constexpr std::uint8_t router_solicitation = 133;
inline constexpr std::uint8_t router_advertisement = 134;
inline constexpr std::uint8_t neighbour_solicitation = 135;
inline constexpr std::uint8_t neighbour_advertisement = 136;
inline constexpr std::uint8_t redirect = 137;
inline constexpr std::uint8_t listener_report_v2 = 143;
}  // namespace icmp6

inline Ipv6Address get_ipv6(const std::byte* at) {
    Ipv6Address address;
    std::memcpy(address.octets.data(), at, address.octets.size());
    return address;
}

inline void put_ipv6(std::byte* at, const Ipv6Address& address) {
    std::memcpy(at, address.octets.data(), address.octets.size());
}

/// RFC 8200. The traffic class and the flow label are not read, and are written as 0.
struct Ipv6Header {
    static constexpr std::size_t size = 40;
    static constexpr std::size_t next_header_offset = 6;
    /// Every link carries packets of this size.
    static constexpr std::size_t min_mtu = 1280;

    Ipv6Address source;
    Ipv6Address destination;
    std::uint8_t next_header = 0;
    std::uint8_t hop_limit = 64;
    std::uint16_t payload_length = 0;  ///< As found. Includes any extension headers.

    /// The start of a TCP, UDP or ICMPv6 checksum.
    [[nodiscard]] Checksum pseudo_header(std::uint8_t protocol, std::size_t length) const {
        Checksum checksum;
        checksum.add(std::as_bytes(std::span(source.octets)))
            .add(std::as_bytes(std::span(destination.octets)))
            .add_number(protocol + detail::u32(length));
        return checksum;
    }

    [[nodiscard]] bool read(Bytes bytes) {
        const std::byte* at = bytes.data();
        if (bytes.size() < size || get8(at) >> 4U != 6) return false;
        payload_length = get16(at + 4);
        next_header = get8(at + next_header_offset);
        hop_limit = get8(at + 7);
        source = get_ipv6(at + 8);
        destination = get_ipv6(at + 24);
        return true;
    }

    void write(std::byte* at) const {
        put32(at, 0x6000'0000U);
        put16(at + 4, payload_length);
        put8(at + next_header_offset, next_header);
        put8(at + 7, hop_limit);
        put_ipv6(at + 8, source);
        put_ipv6(at + 24, destination);
    }
};

/// IPv6's fragment header (RFC 8200, 4.5). IPv4 has the same fields in its own header.
struct FragmentHeader {
    static constexpr std::size_t size = 8;

    std::uint8_t next_header = 0;
    std::uint16_t offset = 0;  ///< In bytes.
    bool more_fragments = false;
    std::uint32_t identification = 0;

    /// Whether the packet is only a part of its datagram.
    [[nodiscard]] bool is_part() const { return more_fragments || offset != 0; }

    [[nodiscard]] bool read(Bytes bytes) {
        if (bytes.size() < size) return false;
        const std::byte* at = bytes.data();
        *this = {get8(at), static_cast<std::uint16_t>(get16(at + 2) & ~7U), (get8(at + 3) & 1U) != 0,
                 get32(at + 4)};
        return true;
    }

    void write(std::byte* at) const {
        put16(at, std::size_t{next_header} << 8U);
        put16(at + 2, offset | (more_fragments ? 1U : 0U));
        put32(at + 4, identification);
    }
};

}  // namespace pbufkit::wire
