// RFC 792.
#pragma once

#include "pbufkit/stack/detail/ipv4/ipv4.hpp"

namespace pbufkit::detail::icmp {

/// Each is the type in the high byte and the code in the low.
enum class Problem : std::uint16_t {
    protocol_unreachable = 0x0302,
    port_unreachable = 0x0303,
    reassembly_timed_out = 0x0B01,
};

/// Answers an echo request in the buffers in which it came. Any other message stays as it is.
Verdict input(Ipv4& ipv4, Packet& message, const Ipv4Arrival& arrival);
/// What an error that says "do not try again" quotes. For any other message the path is empty.
Refusal read_refusal(const Packet& message, Ipv4Address ours);

/// Tells the sender of a datagram what was wrong with it, unless RFC 1122 forbids that.
void report(Ipv4& ipv4, Problem problem, wire::Ipv4View ip, bool is_link_broadcast, const Packet& payload);

}  // namespace pbufkit::detail::icmp
