#include "fragmentation.hpp"
#include "pbufkit/stack/detail/ipv4/ipv4.hpp"

namespace pbufkit::detail {

Status Ipv4::transmit(Packet& payload, const Route& route, const LinkAddress& next_hop) {
    const std::size_t length = wire::Ipv4Header::min_size + payload.size();
    if (route.fragment == 0) ++identification_;
    if (length > context_.config.mtu) [[unlikely]] {
        return transmit_fragments(payload, route, next_hop);
    }
    std::byte* header =
        context_.ethernet.push_headers(payload, wire::Ipv4Header::min_size, wire::ethertype::ipv4, next_hop);
    if (header == nullptr) return Error::heap_full;
    wire::Ipv4Header{.source = address(),
                     .destination = route.destination,
                     .protocol = route.protocol,
                     .time_to_live = u8(route.destination.is_multicast() ? 1 : 64),
                     .identification = identification_,
                     .total_length = u16(length),
                     .fragment_offset = u16(route.fragment * 8U),
                     .more_fragments = (route.fragment & wire::Ipv4Header::more_fragments_flag) != 0}
        .write(header, !context_.ethernet.capabilities().ip_checksum);
    return context_.ethernet.transmit(payload);
}

Status Ipv4::transmit_fragments(Packet& rest, Route route, const LinkAddress& next_hop) {
    return send_in_fragments(
        context_, rest, context_.config.mtu - wire::Ipv4Header::min_size,
        [&](Packet& fragment, FragmentPlace place) {
            route.fragment =
                u16(place.offset / 8U | (place.has_more ? wire::Ipv4Header::more_fragments_flag : 0U));
            return transmit(fragment, route, next_hop);
        });
}

}  // namespace pbufkit::detail
