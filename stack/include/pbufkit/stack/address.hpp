#pragma once

#include <array>
#include <bit>
#include <compare>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>

#include "pbufkit/mem/features.hpp"

#include "pbufkit/detail/are_same.hpp"

namespace pbufkit {

struct MacAddress {
    std::array<std::uint8_t, 6> octets{};

    static constexpr MacAddress broadcast() { return {{0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF}}; }
    /// Multicast or broadcast.
    [[nodiscard]] constexpr bool is_group() const { return (octets[0] & 1U) != 0; }

    friend constexpr bool operator==(const MacAddress& a, const MacAddress& b) {
        return detail::are_same(a.octets, b.octets);
    }
};

struct Ipv4Address {
    std::uint32_t value = 0;  ///< As a number: 192.0.2.1 is 0xC0000201.

    static constexpr Ipv4Address of(std::uint8_t a, std::uint8_t b, std::uint8_t c, std::uint8_t d) {
        return {std::uint32_t{a} << 24U | std::uint32_t{b} << 16U | std::uint32_t{c} << 8U | d};
    }
    /// Whether one station can have this address. A subnet's broadcast address cannot be told from here.
    [[nodiscard]] constexpr bool is_unicast() const { return value != 0 && value < 0xE0000000; }
    [[nodiscard]] constexpr bool is_multicast() const { return value >> 28U == 0xE; }

    friend bool operator==(const Ipv4Address&, const Ipv4Address&) = default;
};

struct Ipv6Address {
    std::array<std::uint8_t, 16> octets{};

    /// From the eight groups of its text: 2001:db8::2 is `of({0x2001, 0xdb8, 0, 0, 0, 0, 0, 2})`.
    static constexpr Ipv6Address of(const std::array<std::uint16_t, 8>& groups) {
        Ipv6Address address;
        for (std::size_t i = 0; i < groups.size(); ++i) {
            address.octets[2 * i] = static_cast<std::uint8_t>(groups[i] >> 8U);
            address.octets[2 * i + 1] = static_cast<std::uint8_t>(groups[i]);
        }
        return address;
    }
    /// ::ffff:192.0.2.1, by which one type can name an address of either family (RFC 4291, 2.5.5.2).
    static constexpr Ipv6Address mapping(Ipv4Address address) {
        return of({0, 0, 0, 0, 0, 0xFFFF, static_cast<std::uint16_t>(address.value >> 16U),
                   static_cast<std::uint16_t>(address.value)});
    }
    /// The IPv4 address that this is the mapping of, if any.
    [[nodiscard]] constexpr std::optional<Ipv4Address> mapped() const {
        const Ipv4Address tail = Ipv4Address::of(octets[12], octets[13], octets[14], octets[15]);
        return *this == mapping(tail) ? std::optional(tail) : std::nullopt;
    }

    [[nodiscard]] constexpr bool is_unspecified() const {
        const auto halves =
            std::bit_cast<std::array<std::uint64_t, 2>>(octets);  // A comparison would call memcmp.
        return (halves[0] | halves[1]) == 0;
    }
    [[nodiscard]] constexpr bool is_multicast() const { return octets[0] == 0xFF; }
    [[nodiscard]] constexpr bool is_unicast() const { return !is_multicast() && !is_unspecified(); }
    [[nodiscard]] constexpr bool is_link_local() const { return octets[0] == 0xFE && octets[1] >> 6U == 2; }

    // NOLINTNEXTLINE(modernize-use-nullptr): it sees the compiler's own comparison with 0.
    friend auto operator<=>(const Ipv6Address&, const Ipv6Address&) = default;
};

/// An address of the station's own, and how many of its bits name the link.
struct Ipv6Subnet {
    Ipv6Address address{};
    std::uint8_t prefix_length = 64;
};

struct Endpoint {
    Ipv4Address address;  ///< 0 for an IPv6 endpoint.
    std::uint16_t port = 0;
#if PBUFKIT_IPV6
    Ipv6Address address6{};

    static constexpr Endpoint ipv6(const Ipv6Address& address, std::uint16_t port) {
        return {{}, port, address};
    }
    [[nodiscard]] constexpr bool is_ipv6() const { return !address6.is_unspecified(); }
#endif

    friend bool operator==(const Endpoint&, const Endpoint&) = default;
};

/// A port to bind or listen on, or `any_port`, which takes every port that nobody else has. 0 is no port.
using LocalPort = std::optional<std::uint16_t>;
inline constexpr LocalPort any_port = std::nullopt;

}  // namespace pbufkit
