// The kernel's side of the network.
#pragma once

#include <string>

#include "pbufkit/stack/address.hpp"

namespace pbufkit::netif {

/// Moves this process into a new network namespace that has only a loopback interface. Without privilege it
/// makes a user namespace too. Call it before any thread is started.
void enter_private_network();

/// Sets the MTU and the address, unless that is 0, and brings the interface up. It turns IPv6 off there
/// unless it `keeps_ipv6`. Throws a `Failure`.
void configure_interface(const std::string& name, std::size_t mtu, Ipv4Address address, std::uint8_t prefix,
                         bool keeps_ipv6 = false);

/// The kernel can use the address at once, as it does not look for duplicates. Throws a `Failure`, as on a
/// kernel whose IPv6 is turned off.
void add_ipv6_address(const std::string& name, const Ipv6Subnet& subnet);

}  // namespace pbufkit::netif
