// Routers, and the addresses that are made from their prefixes (RFC 4861, section 6.3, and RFC 4862).
#include "ipv6/discovery_options.hpp"
#include "pbufkit/stack/detail/ipv6/ipv6.hpp"

#if PBUFKIT_IPV6

namespace pbufkit::detail {
namespace {

constexpr Ipv6Address all_routers = Ipv6Address::of({0xFF02, 0, 0, 0, 0, 0, 0, 2});
constexpr Time router_solicitation_interval = 4s;
constexpr std::size_t router_advertisement_size = 16;

constexpr std::uint8_t is_for_routing = 0x80;
constexpr std::uint8_t is_for_addresses = 0x40;

Time end_of_lifetime(std::uint32_t seconds, Time now) {
    return seconds == UINT32_MAX ? never : now + earliest(std::chrono::seconds{seconds}, never - now);
}

}  // namespace

void Ipv6::solicit_routers() {
    next_router_solicitation_ =
        --router_solicitations_left_ == 0 ? never : context_.now + router_solicitation_interval;
    const Ipv6Assignment& link_local = addresses_.all().front();
    const bool is_ours = link_local.state == Ipv6Assignment::State::preferred;
    std::array<std::byte, 4 + discovery::option_unit> body{};
    send_discovery(wire::icmp6::router_solicitation, body,
                   {is_ours ? link_local.address : Ipv6Address{}, all_routers},
                   context_.ethernet.broadcast());
}

Verdict Ipv6::input_router_advertisement(const Packet& message, const Ipv6Arrival& arrival) {
    const Ipv6Address& router = arrival.ip.source;
    discovery::Message<router_advertisement_size> advertisement;
    if (!advertisement.read(message, discovery::source_link_address) || !router.is_link_local())
        return Verdict::malformed;
    if (!context_.config.ipv6.autoconfigures) return Verdict::icmp_not_handled;
    const std::uint16_t lifetime = wire::get16(&advertisement.bytes[6]);
    if (const std::uint8_t hops = wire::get8(&advertisement.bytes[4]); hops != 0) hop_limit_ = hops;
    routes_.note_router(router, end_of_lifetime(lifetime, context_.now), context_.now);
    if (lifetime != 0) next_router_solicitation_ = never;
    if (advertisement.mac) neighbours_.overhear(router, {*advertisement.mac, arrival.sender.vlan});
    discovery::for_each_option(
        message, router_advertisement_size, [&](std::uint8_t type, wire::Bytes option) {
            const std::uint32_t mtu = type == discovery::link_mtu ? wire::get32(&option[4]) : 0;
            if (mtu >= wire::Ipv6Header::min_mtu && mtu <= context_.config.mtu) link_mtu_ = u16(mtu);
            if (type == discovery::prefix_information && option.size() == discovery::prefix_option_size)
                take_prefix(option);
        });
    schedule();
    return Verdict::handled;
}

void Ipv6::take_prefix(wire::Bytes option) {
    const Ipv6Subnet prefix{wire::get_ipv6(&option[16]), wire::get8(&option[2])};
    const std::uint8_t flags = wire::get8(&option[3]);
    const Time valid_until = end_of_lifetime(wire::get32(&option[4]), context_.now);
    const Time preferred_until = end_of_lifetime(wire::get32(&option[8]), context_.now);
    if (prefix.address.is_link_local() || prefix.address.is_multicast() || prefix.prefix_length > 128) return;
    if ((flags & is_for_routing) != 0) routes_.note_prefix(prefix, valid_until, context_.now);
    // Every such address ends like the link-local one, so the station is in its group already.
    if ((flags & is_for_addresses) != 0 && prefix.prefix_length == 64 && preferred_until <= valid_until) {
        addresses_.autoconfigure(prefix.address, preferred_until, valid_until, context_.now);
    }
}

}  // namespace pbufkit::detail

#endif
