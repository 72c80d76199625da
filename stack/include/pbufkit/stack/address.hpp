#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <optional>

namespace pbufkit {

struct MacAddress {
    std::array<std::uint8_t, 6> octets{};

    static constexpr MacAddress broadcast() { return {{0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF}}; }
    /// Multicast or broadcast.
    [[nodiscard]] constexpr bool is_group() const { return (octets[0] & 1U) != 0; }

    friend constexpr bool operator==(const MacAddress& a, const MacAddress& b) {
        // As three words. The default would call memcmp.
        const auto x = std::bit_cast<std::array<std::uint16_t, 3>>(a.octets);
        const auto y = std::bit_cast<std::array<std::uint16_t, 3>>(b.octets);
        return x[0] == y[0] && x[1] == y[1] && x[2] == y[2];
    }
};

struct Ipv4Address {
    std::uint32_t value = 0;  ///< As a number: 192.0.2.1 is 0xC0000201.

    static constexpr Ipv4Address of(std::uint8_t a, std::uint8_t b, std::uint8_t c, std::uint8_t d) {
        return {std::uint32_t{a} << 24U | std::uint32_t{b} << 16U | std::uint32_t{c} << 8U | d};
    }
    /// Whether one station can have this address. A subnet's broadcast address cannot be told from here.
    [[nodiscard]] constexpr bool is_unicast() const { return value != 0 && value < 0xE0000000; }

    friend bool operator==(const Ipv4Address&, const Ipv4Address&) = default;
};

struct Endpoint {
    Ipv4Address address;
    std::uint16_t port = 0;

    friend bool operator==(const Endpoint&, const Endpoint&) = default;
};

/// A port to bind or listen on, or `any_port`, which takes every port that nobody else has. 0 is no port.
using LocalPort = std::optional<std::uint16_t>;
inline constexpr LocalPort any_port = std::nullopt;

}  // namespace pbufkit
