// All that the transports and the neighbour cache know of an address, so that they serve any family.
#pragma once

#include <array>

#include "pbufkit/mem/holder.hpp"
#include "pbufkit/pbuf/checksum.hpp"
#include "pbufkit/stack/wire/ipv4.hpp"

namespace pbufkit::detail {

using IpAddress = Ipv4Address;

/// Where a datagram goes.
struct Route {
    IpAddress destination;
    std::uint8_t protocol = 0;
};

/// What a transport is told of a datagram whose IP header has been pulled.
struct Arrival {
    IpAddress source;
    IpAddress destination;
    bool is_broadcast = false;
    bool checksum_verified = false;
};

/// A datagram of ours that the network has turned away for good.
struct Refusal {
    Flow flow;
    std::uint32_t sequence = 0;  ///< If it was TCP's.
};

/// The start of a TCP or UDP checksum.
inline Checksum pseudo_header(IpAddress source, Route route, std::size_t length) {
    return wire::Ipv4Header{source, route.destination, route.protocol}.pseudo_header(length);
}

inline Flow flow_of(Endpoint remote, std::uint16_t local_port, std::uint8_t protocol) {
    return {remote.address.value, remote.port, local_port, protocol};
}

inline Endpoint remote_end(const Flow& flow) { return {{flow.remote_address}, flow.remote_port}; }

/// The remote address and both ports, for hashing.
inline std::array<std::uint32_t, 2> words_of(const Flow& flow) {
    return {flow.remote_address, std::uint32_t{flow.local_port} << 16U | flow.remote_port};
}

}  // namespace pbufkit::detail
