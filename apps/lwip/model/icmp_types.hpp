#pragma once

#include "pbufkit/netif/frame.hpp"

namespace pbufkit::app::lwip {

/// The messages that ICMP and ICMPv6 both have, under different numbers.
struct IcmpTypes {
    std::uint8_t echo_request = 8;
    std::uint8_t echo_reply = 0;
    std::uint8_t time_exceeded = 11;
};

inline IcmpTypes icmp_types(const netif::Headers& headers) {
    namespace icmp6 = wire::icmp6;
    return headers.ip6 ? IcmpTypes{icmp6::echo_request, icmp6::echo_reply, icmp6::time_exceeded}
                       : IcmpTypes{};
}

}  // namespace pbufkit::app::lwip
