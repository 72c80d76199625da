// IPv6 frames built and read without the stack's own code. The device is 2001:db8::2, and peers are other
// hosts there.
#pragma once

#include "stack/rig.hpp"

namespace pbufkit::test {

inline Bytes address_of(std::uint64_t high, std::uint64_t low) {
    return big_endian(high, 8) + big_endian(low, 8);
}
inline Bytes ip6_of(std::uint64_t host, std::uint16_t subnet = 0) {
    return address_of(0x2001'0DB8'0000'0000U + subnet, host);
}
inline Bytes link_local_of(std::uint64_t host) { return address_of(0xFE80ULL << 48U, host); }
inline Bytes group_of(std::uint64_t low) { return address_of(0xFF02ULL << 48U, low); }

/// What the device makes from its hardware address.
inline constexpr std::uint64_t device_identifier = 0x0000'00FF'FE00'0002;

struct Ends {
    Bytes source = ip6_of(1);
    Bytes destination = ip6_of(device_host);
    std::uint8_t hops = 255;
    std::uint8_t station = 1;  ///< Whose hardware address the frame has.
};

inline Bytes frame6(std::uint8_t next, const Bytes& payload, const Ends& ends = {}) {
    const bool is_multicast = ends.destination[0] == std::byte{0xFF};
    return (is_multicast ? big_endian(0x3333, 2) + part(ends.destination, 12) : mac_of(device_host)) +
           mac_of(ends.station) + big_endian(0x86DD'6000'0000, 6) + big_endian(payload.size(), 2) +
           big_endian(next, 1) + big_endian(ends.hops, 1) + ends.source + ends.destination + payload;
}

inline Bytes summed6(std::uint8_t protocol, const Bytes& message, std::size_t at, const Ends& ends = {}) {
    return with_checksum(
        message, at,
        ends.source + ends.destination + big_endian(message.size(), 4) + big_endian(protocol, 4));
}

inline Bytes icmp6_frame(std::uint8_t type, const Bytes& body, const Ends& ends = {}) {
    return frame6(58, summed6(58, big_endian(type, 1) + Bytes(3) + body, 2, ends), ends);
}

inline Bytes udp6_datagram(std::uint16_t port, const Bytes& data, const Ends& ends = {}) {
    return summed6(
        17, big_endian(40000, 2) + big_endian(port, 2) + big_endian(8 + data.size(), 2) + Bytes(2) + data, 6,
        ends);
}

inline Bytes advertisement(const Bytes& target, std::uint8_t flags, std::uint8_t station) {
    return icmp6_frame(
        136, big_endian(flags, 1) + Bytes(3) + target + big_endian(0x0201, 2) + mac_of(station), {target});
}

inline StackConfig ipv6_config(std::uint8_t duplicate_checks = 0) {
    StackConfig config = device_config();
    config.ipv6 = {.enabled = true,
                   .addresses = {{{Ipv6Address::of({0x2001, 0xDB8, 0, 0, 0, 0, 0, 2})}}},
                   .duplicate_checks = duplicate_checks};
    return config;
}

/// The ICMPv6 types of the frames, each with ".code" if that is not 0, and "udp", "tcp" or "part" for the
/// others.
inline std::string kinds_of(const std::vector<Bytes>& frames) {
    std::string text;
    for (const Bytes& frame : frames) {
        const std::uint32_t next = number_at(frame, 20, 1);
        const std::size_t at = next == 0 ? 62 : 54;
        text += text.empty() ? "" : " ";
        if (next != 0 && next != 58) {
            text += next == 44 ? "part" : next == 17 ? "udp" : "tcp";
            continue;
        }
        EXPECT_EQ(reference_checksum(part(frame, 22, 32) + big_endian(frame.size() - at, 4) +
                                     big_endian(58, 4) + part(frame, at)),
                  0);
        text += std::to_string(number_at(frame, at, 1));
        if (const std::uint32_t code = number_at(frame, at + 1, 1); code != 0)
            text += "." + std::to_string(code);
    }
    return text;
}

/// A device that has finished starting, and knows host 1.
class Ipv6Test : public ::testing::Test {
protected:
    void SetUp() override {
        rig.wait(10s);
        ping();
        rig.input(advertisement(ip6_of(1), 0x60, 1));
        rig.take_sent();
    }

    Verdict ping(const Ends& ends = {}, std::size_t size = 8) {
        return rig.input(icmp6_frame(128, Bytes(4) + pattern(size), ends));
    }
    std::string hear() { return kinds_of(heard = rig.take_sent()); }

    Rig rig{ipv6_config()};
    std::vector<Bytes> heard;
};

}  // namespace pbufkit::test
