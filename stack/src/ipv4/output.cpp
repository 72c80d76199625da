#include "fragmentation.hpp"
#include "pbufkit/stack/detail/ipv4/ipv4.hpp"

namespace pbufkit::detail {

Status Ipv4::transmit_one(Packet& packet, wire::Ipv4Header& ip, const LinkAddress& next_hop) {
    ip.total_length = u16(wire::Ipv4Header::min_size + packet.size());
    std::byte* header =
        ethernet_.push_headers(packet, wire::Ipv4Header::min_size, wire::ethertype::ipv4, next_hop);
    if (header == nullptr) return Error::heap_full;
    ip.write(header);
    ethernet_.transmit(std::move(packet));
    return {};
}

Status Ipv4::transmit_fragments(Packet& rest, wire::Ipv4Header& ip, const LinkAddress& next_hop) {
    return send_in_fragments(context_, rest, context_.config.mtu - wire::Ipv4Header::min_size,
                             [&](Packet& fragment, FragmentPlace place) {
                                 ip.fragment_offset = place.offset;
                                 ip.more_fragments = place.has_more;
                                 return transmit_one(fragment, ip, next_hop);
                             });
}

Status Ipv4::transmit(Packet& payload, Route route, const LinkAddress& next_hop) {
    wire::Ipv4Header ip{.source = address(),
                        .destination = route.destination,
                        .protocol = route.protocol,
                        .identification = next_identification_++};
    if (payload.size() + wire::Ipv4Header::min_size > context_.config.mtu) [[unlikely]] {
        return transmit_fragments(payload, ip, next_hop);
    }
    return transmit_one(payload, ip, next_hop);
}

void Ipv4::send_resolved(Packet&& payload, Route route, const LinkAddress& next_hop) {
    static_cast<void>(
        transmit(payload, route, next_hop));  // Its sender has gone on, and a failure is counted.
}

}  // namespace pbufkit::detail
