// The conversations that lwIP's control blocks stand for.
#pragma once

#include "inspect/firmware/object.hpp"

namespace pbufkit::app::inspect {

/// Of a `tcp_pcb` or a `udp_pcb`.
Flow flow_of_pcb(const Object& pcb, std::uint8_t protocol);
Flow flow_of_netconn(const Object& netconn);
/// Of an `ip_reassdata`.
Flow flow_of_fragments(const Object& datagram);

}  // namespace pbufkit::app::inspect
