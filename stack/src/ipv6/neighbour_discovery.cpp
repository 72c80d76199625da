// Solicitations, advertisements and redirects (RFC 4861), which also find duplicate addresses (RFC 4862).
#include "ipv6/discovery_options.hpp"
#include "pbufkit/stack/detail/ipv6/ipv6.hpp"

#if PBUFKIT_IPV6

namespace pbufkit::detail {
namespace {

constexpr std::size_t target_at = 8;
constexpr std::size_t neighbour_message_size = 24;
constexpr std::size_t redirect_size = 40;

constexpr std::uint8_t from_router = 0x80;
constexpr std::uint8_t solicited = 0x40;
constexpr std::uint8_t overrides = 0x20;

/// The flags, the target, and room for one option.
using NeighbourBody = std::array<std::byte, 4 + sizeof(Ipv6Address) + discovery::option_unit>;

NeighbourBody body_about(const Ipv6Address& target, std::uint8_t flags) {
    NeighbourBody body{std::byte{flags}};
    wire::put_ipv6(&body[4], target);
    return body;
}

}  // namespace

Verdict Ipv6::input_discovery(const Packet& message, const Ipv6Arrival& arrival) {
    // Fragments would carry these past a switch's guard (RFC 6980).
    if (arrival.ip.hop_limit != on_link_hop_limit || arrival.was_fragmented) return Verdict::malformed;
    std::array<std::byte, 1> scratch;
    switch (wire::get8(peek(message, scratch))) {
        case wire::icmp6::neighbour_solicitation: return input_solicitation(message, arrival);
        case wire::icmp6::neighbour_advertisement: return input_advertisement(message, arrival);
        case wire::icmp6::router_advertisement: return input_router_advertisement(message, arrival);
        default: return input_redirect(message, arrival);
    }
}

Verdict Ipv6::input_solicitation(const Packet& message, const Ipv6Arrival& arrival) {
    discovery::Message<neighbour_message_size> request;
    if (!request.read(message, discovery::source_link_address)) return Verdict::malformed;
    const Ipv6Address target = wire::get_ipv6(&request.bytes[target_at]);
    const Ipv6Address& asker = arrival.ip.source;
    const bool is_check = asker.is_unspecified();
    if (is_check && (request.mac || arrival.ip.destination != solicited_node(target)))
        return Verdict::malformed;
    const Ipv6Assignment* ours = addresses_.find(target);
    if (ours == nullptr || arrival.sender.mac == context_.config.mac)
        return Verdict::not_for_us;  // A hub may reflect our own.
    if (is_check) addresses_.note_duplicate(target);
    if (!addresses_.is_usable(*ours)) return Verdict::handled;

    const LinkAddress link{request.mac.value_or(arrival.sender.mac), arrival.sender.vlan};
    if (request.mac) neighbours_.overhear(asker, link);
    // An address that is still being checked must not displace its real owner's entries (RFC 4429).
    NeighbourBody body = body_about(
        target,
        u8((is_check ? 0U : solicited) | (ours->state == Ipv6Assignment::State::tentative ? 0U : overrides)));
    send_discovery(wire::icmp6::neighbour_advertisement, body, {target, is_check ? all_nodes : asker}, link);
    return Verdict::handled;
}

Verdict Ipv6::input_advertisement(const Packet& message, const Ipv6Arrival& arrival) {
    discovery::Message<neighbour_message_size> answer;
    if (!answer.read(message, discovery::target_link_address)) return Verdict::malformed;
    const Ipv6Address target = wire::get_ipv6(&answer.bytes[target_at]);
    const auto has = [&](std::uint8_t flag) {
        return (wire::get8(&answer.bytes[icmp_header_size]) & flag) != 0;
    };
    if (!target.is_unicast() || (has(solicited) && arrival.ip.destination.is_multicast()))
        return Verdict::malformed;
    if (addresses_.find(target) != nullptr) {
        addresses_.note_duplicate(target);
        return Verdict::handled;
    }
    if (!neighbours_.has(target)) return Verdict::not_for_us;
    const LinkAddress* known = neighbours_.find_link(target);
    if (known == nullptr && !answer.mac) return Verdict::handled;
    const LinkAddress link{answer.mac ? *answer.mac : known->mac, arrival.sender.vlan};
    if (known != nullptr && known->mac != link.mac && !has(overrides)) {
        neighbours_.distrust(target);
        return Verdict::handled;
    }
    has(solicited) ? neighbours_.learn(target, link) : neighbours_.overhear(target, link);
    if (!has(from_router)) routes_.note_router(target, Time::min(), context_.now);
    return Verdict::handled;
}

Verdict Ipv6::input_redirect(const Packet& message, const Ipv6Arrival& arrival) {
    discovery::Message<redirect_size> redirect;
    if (!redirect.read(message, discovery::target_link_address) || !arrival.ip.source.is_link_local())
        return Verdict::malformed;
    const Ipv6Address target = wire::get_ipv6(&redirect.bytes[target_at]);
    const Ipv6Address destination = wire::get_ipv6(&redirect.bytes[target_at + sizeof(Ipv6Address)]);
    if (!destination.is_unicast() || (!target.is_link_local() && target != destination))
        return Verdict::malformed;
    if (next_hop(destination) != arrival.ip.source) return Verdict::not_for_us;
    routes_.note_redirect(destination, target, arrival.ip.source, context_.now);
    if (redirect.mac) neighbours_.overhear(target, {*redirect.mac, arrival.sender.vlan});
    // The redirect lasts as long as the target's entry, so it needs one now (RFC 4861, section 8.3).
    if (!neighbours_.has(target)) neighbours_.ask_for(target);
    return Verdict::handled;
}

void Ipv6::send_discovery(std::uint8_t type, std::span<std::byte> body, Route route, const LinkAddress& to) {
    const std::span<std::byte> option = body.last(discovery::option_unit);
    wire::put8(option.data(), type == wire::icmp6::neighbour_advertisement ? discovery::target_link_address
                                                                           : discovery::source_link_address);
    wire::put8(&option[1], 1);
    wire::put_mac(&option[2], context_.config.mac);
    route.protocol = wire::protocol::icmp6;
    route.hop_limit = on_link_hop_limit;
    Packet message =
        make_body(route.source.is_unspecified() ? body.first(body.size() - option.size()) : body);
    if (message.empty() || !push_icmp_header(message, u16(std::size_t{type} << 8U), route)) return;
    const LinkAddress link{
        route.destination.is_multicast() ? context_.ethernet.group(route.destination).mac : to.mac, to.vlan};
    static_cast<void>(transmit(message, route, link));  // It may be lost, as on the wire.
}

void Ipv6::send_solicitation(const Ipv6Address& source, const Ipv6Address& target, const LinkAddress& to) {
    NeighbourBody body = body_about(target, 0);
    send_discovery(wire::icmp6::neighbour_solicitation, body,
                   {source, to.mac.is_group() ? solicited_node(target) : target}, to);
}

void Ipv6::solicit(Ipv6Address neighbour, const LinkAddress& to) {
    // From no address, it would say that we want the neighbour's.
    if (const Ipv6Address source = addresses_.source_for(neighbour); source.is_unicast())
        send_solicitation(source, neighbour, to);
}

}  // namespace pbufkit::detail

#endif
