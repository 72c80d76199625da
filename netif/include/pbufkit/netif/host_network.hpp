// The kernel's side of the network.
#pragma once

#include <string>

#include "pbufkit/stack/address.hpp"

namespace pbufkit::netif {

/// Moves this process into a new network namespace that has only a loopback interface. Without privilege it
/// makes a user namespace too. Call it before any thread is started.
void enter_private_network();

/// Sets the MTU and the address, unless that is 0, and brings the interface up. Throws a `Failure`.
void configure_interface(const std::string& name, std::size_t mtu, Ipv4Address address, std::uint8_t prefix);

}  // namespace pbufkit::netif
