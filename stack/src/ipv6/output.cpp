// Routes, the header, and fragments.
#include "fragmentation.hpp"
#include "pbufkit/stack/detail/ipv6/ipv6.hpp"

#if PBUFKIT_IPV6

namespace pbufkit::detail {

using wire::FragmentHeader;
using wire::Ipv6Header;

bool Ipv6::choose_source(Path& path) const {
    if (!addresses_.is_usable(path.local_address6))
        path.local_address6 = addresses_.source_for({path.remote_address6});
    return !path.local_address6.is_unspecified();
}

Status Ipv6::send(Packet&& payload, Path path) {
    if (!addresses_.is_usable(path.local_address6)) return Error::no_route;  // It has expired.
    return route_then_send(std::move(payload), {path.local_address6, {path.remote_address6}, path.protocol});
}

bool Ipv6::is_on_link(const Ipv6Address& address) const {
    const auto is_in_subnet = [&](const Ipv6Subnet& own) {
        return own.address.is_unicast() && common_prefix(own.address, address) >= own.prefix_length;
    };
    const auto& configured = context_.config.ipv6.addresses;
    return address.is_link_local() || std::any_of(configured.begin(), configured.end(), is_in_subnet) ||
           routes_.is_on_link(address, context_.now);
}

bool Ipv6::can_reach(const Path& path) const {
    const Ipv6Address peer{path.remote_address6};
    const auto is_there = [&](const RouteTable::Router& router) { return router.until > context_.now; };
    const bool has_router = context_.config.ipv6.gateway.is_unicast() ||
                            std::any_of(routes_.routers().begin(), routes_.routers().end(), is_there);
    return peer.is_unicast() && (has_router || is_on_link(peer));
}

std::size_t Ipv6::mtu_towards(const Ipv6Address& destination) const {
    return std::min(link_mtu_, routes_.path_mtu(destination, context_.now));
}

Ipv6Address Ipv6::next_hop(const Ipv6Address& destination) {
    routes_.expire_routers(context_.now);
    if (const Ipv6Address better = routes_.redirected(destination, context_.now); better.is_unicast()) {
        if (neighbours_.has(better)) return better;
        routes_.forget_redirects_to(
            better);  // The cache has given it up, as it does one that stops answering.
    }
    if (is_on_link(destination) || (is_replay() && neighbours_.has(destination))) return destination;
    if (context_.config.ipv6.gateway.is_unicast()) return context_.config.ipv6.gateway;
    // A router that answers comes first. The others take turns (RFC 4861, section 6.3.6).
    Ipv6Address silent;
    for (const RouteTable::Router& router : routes_.routers()) {
        if (router.until <= context_.now) continue;
        if (neighbours_.find_link(router.address) != nullptr) return router.address;
        silent = router.address;
    }
    routes_.rotate_routers();
    return silent;
}

Status Ipv6::route_then_send(Packet&& payload, const Route& route) {
    if (route.destination.is_multicast())
        return transmit(payload, route, context_.ethernet.group(route.destination));
    const Ipv6Address neighbour = next_hop(route.destination);
    if (neighbour.is_unspecified())
        return last_router_.mac.is_group() ? Error::no_route : transmit(payload, route, last_router_);
    return neighbours_.send(std::move(payload), route, neighbour);
}

Status Ipv6::transmit_one(Packet& packet, const Route& route, const LinkAddress& next_hop,
                          const FragmentHeader* fragment) {
    const std::size_t extensions = fragment == nullptr ? 0 : FragmentHeader::size;
    const std::uint8_t usual_hops = route.destination.is_multicast() ? 1 : hop_limit_;
    const Ipv6Header ip{route.source, route.destination,
                        fragment == nullptr ? route.protocol : wire::extension::fragment,
                        route.hop_limit != 0 ? route.hop_limit : usual_hops, u16(extensions + packet.size())};
    std::byte* header = context_.ethernet.push_headers(packet, Ipv6Header::size + extensions,
                                                       wire::ethertype::ipv6, next_hop);
    if (header == nullptr) return Error::heap_full;
    ip.write(header);
    if (fragment != nullptr) fragment->write(header + Ipv6Header::size);
    return context_.ethernet.transmit(packet);
}

Status Ipv6::transmit(Packet& payload, const Route& route, const LinkAddress& next_hop) {
    const std::size_t room = mtu_towards(route.destination) - Ipv6Header::size;
    if (payload.size() <= room) return transmit_one(payload, route, next_hop, nullptr);
    // Numbers that can be guessed would let others spoil our datagrams (RFC 7739).
    FragmentHeader header{.next_header = route.protocol, .identification = random_number()};
    return send_in_fragments(context_, payload, room - FragmentHeader::size,
                             [&](Packet& fragment, FragmentPlace place) {
                                 header.offset = place.offset;
                                 header.more_fragments = place.has_more;
                                 return transmit_one(fragment, route, next_hop, &header);
                             });
}

}  // namespace pbufkit::detail

#endif
