// Frames built and read without the stack's own code. The device is 192.0.2.2; peers are other hosts there.
#pragma once

#include "support/memory.hpp"

namespace pbufkit::test {

inline constexpr std::uint8_t device_host = 2;
inline constexpr std::uint8_t fin = 1, syn = 2, rst = 4, psh = 8, ack = 16;

inline Bytes big_endian(std::uint64_t value, std::size_t size) {
    Bytes bytes(size);
    for (std::size_t i = size; i-- > 0; value >>= 8U) bytes[i] = static_cast<std::byte>(value);
    return bytes;
}

inline std::uint32_t number_at(const Bytes& bytes, std::size_t offset, std::size_t size) {
    std::uint32_t value = 0;
    for (std::size_t i = 0; i < size; ++i) {
        value = value << 8U | std::to_integer<std::uint32_t>(bytes.at(offset + i));
    }
    return value;
}

inline Bytes mac_of(std::uint8_t host) { return big_endian(0x020000000000U + host, 6); }
inline Bytes ip_of(std::uint8_t host) { return big_endian(0xC0000200U + host, 4); }

inline Bytes with_checksum(Bytes bytes, std::size_t at, const Bytes& pseudo_header = {}) {
    const Bytes sum = big_endian(reference_checksum(pseudo_header + bytes), 2);
    std::copy(sum.begin(), sum.end(), &bytes[at]);
    return bytes;
}

inline Bytes pseudo_header(std::uint8_t host, std::uint8_t protocol, std::size_t length) {
    return ip_of(host) + ip_of(device_host) + big_endian(protocol, 2) + big_endian(length, 2);
}

inline Bytes arp_frame(std::uint8_t host, std::uint16_t operation) {
    return mac_of(device_host) + mac_of(host) + big_endian(0x0806'0001'0800'0604, 8) +
           big_endian(operation, 2) + mac_of(host) + ip_of(host) + Bytes(6) + ip_of(device_host);
}

struct Fragment {
    std::size_t offset = 0;
    bool more = false;
    std::uint16_t id = 1;
};

inline Bytes ip_frame(std::uint8_t host, std::uint8_t protocol, const Bytes& payload,
                      Fragment fragment = {}) {
    const Bytes header =
        big_endian(0x4500, 2) + big_endian(20 + payload.size(), 2) + big_endian(fragment.id, 2) +
        big_endian((fragment.more ? 0x2000U : 0U) | fragment.offset / 8, 2) + big_endian(64, 1) +
        big_endian(protocol, 1) + Bytes(2) + ip_of(host) + ip_of(device_host);
    return mac_of(device_host) + mac_of(host) + big_endian(0x0800, 2) + with_checksum(header, 10) + payload;
}

inline Bytes ping_message(const Bytes& data) {
    return with_checksum(big_endian(0x0800'0000'1234'0001, 8) + data, 2);
}

inline Bytes udp_datagram(std::uint8_t host, std::uint16_t port, const Bytes& data) {
    const Bytes datagram =
        big_endian(40000, 2) + big_endian(port, 2) + big_endian(8 + data.size(), 2) + Bytes(2) + data;
    return with_checksum(datagram, 6, pseudo_header(host, 17, datagram.size()));
}

using Blocks = std::vector<std::pair<std::uint32_t, std::uint32_t>>;

struct Segment {
    std::uint8_t flags = ack;
    std::uint32_t sequence = 0;
    std::uint32_t acknowledgment = 0;
    Bytes data{};
    std::uint16_t window = 65535;
    std::uint16_t peer_port = 40000;
    std::uint16_t device_port = 7;
    std::uint16_t mss = 1460;  ///< Of a SYN, as is the next.
    bool permits_sack = false;
    Blocks sack{};
};

inline Bytes options_of(const Segment& segment) {
    if ((segment.flags & syn) != 0) {
        return big_endian(0x0204'0000U + segment.mss, 4) +
               (segment.permits_sack ? big_endian(0x0101'0402, 4) : Bytes{});
    }
    Bytes options = segment.sack.empty() ? Bytes{} : big_endian(0x0101'0502 + 8 * segment.sack.size(), 4);
    for (const auto& [begin, end] : segment.sack)
        options = options + big_endian(begin, 4) + big_endian(end, 4);
    return options;
}

inline void read_options(const Bytes& options, Segment& segment) {
    for (std::size_t at = 0; at < options.size();) {
        const std::uint32_t kind = number_at(options, at, 1);
        const std::size_t end = at + (kind <= 1 ? 1 : number_at(options, at + 1, 1));
        segment.permits_sack |= kind == 4;
        for (at += 2; kind == 5 && at < end; at += 8)
            segment.sack.emplace_back(number_at(options, at, 4), number_at(options, at + 4, 4));
        at = end;
    }
}

inline Bytes tcp_frame(std::uint8_t host, const Segment& segment) {
    const Bytes options = options_of(segment);
    const Bytes bytes = big_endian(segment.peer_port, 2) + big_endian(segment.device_port, 2) +
                        big_endian(segment.sequence, 4) + big_endian(segment.acknowledgment, 4) +
                        big_endian((5 + options.size() / 4) << 4U, 1) + big_endian(segment.flags, 1) +
                        big_endian(segment.window, 2) + Bytes(4) + options + segment.data;
    return ip_frame(host, 6, with_checksum(bytes, 16, pseudo_header(host, 6, bytes.size())));
}

/// The payload of an IPv4 frame from the device, whose header checksum must be right.
inline Bytes ip_payload(const Bytes& frame) {
    EXPECT_EQ(reference_checksum(part(frame, 14, 20)), 0);
    EXPECT_EQ(number_at(frame, 16, 2), frame.size() - 14);
    return part(frame, 34);
}

inline Segment parse_segment(const Bytes& frame) {
    const Bytes bytes = ip_payload(frame);
    EXPECT_EQ(
        reference_checksum(pseudo_header(std::to_integer<std::uint8_t>(frame[33]), 6, bytes.size()) + bytes),
        0);
    Segment segment{std::to_integer<std::uint8_t>(bytes[13]),
                    number_at(bytes, 4, 4),
                    number_at(bytes, 8, 4),
                    part(bytes, std::size_t{number_at(bytes, 12, 1) >> 4U} * 4),
                    detail::u16(number_at(bytes, 14, 2)),
                    detail::u16(number_at(bytes, 2, 2)),
                    detail::u16(number_at(bytes, 0, 2))};
    read_options(part(bytes, 20, bytes.size() - segment.data.size() - 20), segment);
    return segment;
}

}  // namespace pbufkit::test
