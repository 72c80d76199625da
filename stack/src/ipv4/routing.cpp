#include "pbufkit/stack/detail/ipv4/ipv4.hpp"

namespace pbufkit::detail {

void Ipv4::derive_subnet() {
    const std::uint8_t prefix_length = context_.config.prefix_length;
    netmask_ = prefix_length >= 32 ? UINT32_MAX : ~(UINT32_MAX >> prefix_length);
    broadcast_ = {address().value | ~netmask_};
    if (prefix_length >= 31 || broadcast_ == address()) broadcast_ = {UINT32_MAX};  // RFC 3021
}

void Ipv4::set_address(Ipv4Address address, std::uint8_t prefix_length, Ipv4Address gateway) {
    StackConfig& config = context_.config;
    const bool is_new = address != config.address;
    if (!is_new && prefix_length == config.prefix_length && gateway == config.gateway) return;
    reassembly_.clear();
    clear();  // What waits has the old address in its checksum, or the old next hop.
    config.address = address;
    config.prefix_length = prefix_length;
    config.gateway = gateway;
    derive_subnet();
    if (is_new) announce();
}

bool Ipv4::can_reach(Ipv4Address peer) const {
    return (is_on_link(peer) || context_.config.gateway.is_unicast()) && peer.is_unicast() &&
           !is_broadcast(peer);
}

Status Ipv4::route_then_send(Packet&& payload, Route route) {
    if (is_broadcast(route.destination)) return transmit(payload, route, context_.ethernet.broadcast());
    if (route.destination.is_multicast())
        return transmit(payload, route, context_.ethernet.group(route.destination));
    if (!route.destination.is_unicast()) return Error::no_route;
    const bool is_direct = is_on_link(route.destination) || neighbours_.has_fresh(route.destination);
    const Ipv4Address next_hop = is_direct ? route.destination : context_.config.gateway;
    if (!next_hop.is_unicast())
        return last_router_.mac.is_group() ? Error::no_route : transmit(payload, route, last_router_);

    return neighbours_.send(std::move(payload), route, next_hop);
}

}  // namespace pbufkit::detail
