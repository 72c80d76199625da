// All that the transports know of addresses, so that they serve either family.
#pragma once

#include <array>

#include "pbufkit/mem/holder.hpp"
#include "pbufkit/stack/detail/keyed_hash.hpp"
#include "pbufkit/stack/wire/ipv6.hpp"

namespace pbufkit::detail {

/// Both ends of a conversation. A station has one IPv4 address but several of IPv6, and must answer from the
/// one that was asked.
struct Path : Flow {
#if PBUFKIT_IPV6
    Ipv6Address local_address6{};
    bool is_ipv6 = false;
#endif

    friend bool operator==(const Path& a, const Path& b) {
#if PBUFKIT_IPV6
        if (a.is_ipv6 || b.is_ipv6)
            return static_cast<const Flow&>(a) == b && a.local_address6 == b.local_address6;
#endif
        // The ports have just been written one by one. Side by side, GCC would read them as one, and stall.
        return a.remote_port == b.remote_port && a.remote_address == b.remote_address &&
               a.local_port == b.local_port && a.protocol == b.protocol;
    }
};

#if PBUFKIT_IPV6
inline bool is_ipv6(const Path& path) { return path.is_ipv6; }
#else
constexpr bool is_ipv6(const Path& /*path*/) { return false; }
#endif

inline constexpr std::size_t longest_transport_header = 60;

/// What a transport is told of a datagram whose IP header has been pulled.
struct Arrival {
    Path path;                ///< The transport fills in the ports.
    Ipv4Address destination;  ///< Of IPv4.
    bool is_broadcast;        ///< Or multicast.
    bool checksum_verified;
    const std::byte* header;  ///< The transport's, as `peek` gives `longest_transport_header` bytes.
};

/// What ICMP says of a datagram of ours.
struct Refusal {
    Path path;
    std::uint32_t sequence = 0;  ///< If it was TCP's.
    bool is_too_big = false;     ///< Otherwise the network has turned it away for good.
};

inline Endpoint remote_end(const Flow& flow) {
    return {{flow.remote_address}, flow.remote_port, PBUFKIT_IF_IPV6({flow.remote_address6})};
}

inline Endpoint local_end(const Arrival& arrival, std::uint16_t port) {
    return {arrival.destination, port, PBUFKIT_IF_IPV6(arrival.path.local_address6)};
}

inline Path path_between(const Endpoint& remote, const Endpoint& local, std::uint8_t protocol) {
    return {
        {remote.address.value, remote.port, local.port, protocol, PBUFKIT_IF_IPV6(remote.address6.octets)},
        PBUFKIT_IF_IPV6(local.address6, remote.is_ipv6())};
}

/// The remote address and both ports, for hashing. Without the key, a peer could choose an IPv6 address
/// that gives the same words as another's.
inline std::array<std::uint32_t, 2> words_of(const Path& path, [[maybe_unused]] std::uint64_t key) {
    const std::uint32_t ports = std::uint32_t{path.local_port} << 16U | path.remote_port;
#if PBUFKIT_IPV6
    if (is_ipv6(path))
        return {keyed_hash(key, std::bit_cast<std::array<std::uint32_t, 4>>(path.remote_address6)), ports};
#endif
    return {path.remote_address, ports};
}

/// The start of a TCP or UDP checksum, which is the same in both directions. It is below 2^20, so 16-bit
/// fields can be added with no care for carries.
inline std::uint32_t pseudo_header(const Path& path, Ipv4Address local, std::size_t length) {
#if PBUFKIT_IPV6
    if (is_ipv6(path)) [[unlikely]] {
        const wire::Ipv6Header ends{path.local_address6, {path.remote_address6}};
        return ends.pseudo_header(path.protocol, length).value() ^ 0xFFFFU;
    }
#endif
    const auto halves = [](std::uint32_t address) { return (address >> 16U) + (address & 0xFFFFU); };
    return halves(local.value) + halves(path.remote_address) + path.protocol + u32(length);
}

}  // namespace pbufkit::detail
