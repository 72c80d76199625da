// The interfaces and the conversations that lwIP's control blocks stand for.
#pragma once

#include "inspect/firmware/object.hpp"

namespace pbufkit::app::inspect {

std::vector<Object> interfaces_of(const Device& device);

/// Of a `tcp_pcb` or a `udp_pcb`.
Flow flow_of_pcb(const Object& pcb, std::uint8_t protocol);
Flow flow_of_netconn(const Object& netconn);
/// Of an `ip_reassdata`.
Flow flow_of_fragments(const Object& datagram);

/// Whether a `tcp_pcb` or a `netconn` is of a connection that is over, and that only the application can
/// close.
bool awaits_close(const Object& control_block);

}  // namespace pbufkit::app::inspect
