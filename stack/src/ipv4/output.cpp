#include "pbufkit/stack/detail/ipv4/ipv4.hpp"

namespace pbufkit::detail {
namespace {

Status transmit_one(Context& context, Packet& packet, wire::Ipv4Header& ip, const LinkAddress& next_hop) {
    const wire::EthernetHeader ethernet{next_hop.mac, context.config.mac, next_hop.vlan,
                                        wire::ethertype::ipv4};
    ip.total_length = u16(wire::Ipv4Header::min_size + packet.size());
    std::byte* headers = context.push_header(packet, ethernet.size() + wire::Ipv4Header::min_size, 0);
    if (headers == nullptr) return Error::heap_full;
    ethernet.write(headers);
    ip.write(headers + ethernet.size());
    context.link.transmit(std::move(packet));
    return {};
}

/// Splitting copies nothing, and lets each fragment's buffers go as soon as it has left.
PBUFKIT_SIDE_PATH Status transmit_fragments(Context& context, Packet& rest, wire::Ipv4Header& ip,
                                            const LinkAddress& next_hop) {
    const std::size_t most = (context.config.mtu - wire::Ipv4Header::min_size) & ~std::size_t{7};
    while (!rest.empty()) {
        Result<Packet> later = rest.split(std::min(most, rest.size()), Holder::stack);
        if (!later) {
            context.count(Eviction::reply_unsent);
            return later.error();
        }
        Packet fragment = std::exchange(rest, std::move(*later));
        ip.more_fragments = !rest.empty();
        if (const Status sent = transmit_one(context, fragment, ip, next_hop); !sent) return sent;
        ip.fragment_offset = u16(ip.fragment_offset + most);
    }
    return {};
}

}  // namespace

Status transmit_datagram(Context& context, Packet&& packet, Route route, const LinkAddress& next_hop) {
    wire::Ipv4Header ip{.source = context.config.address,
                        .destination = route.destination,
                        .protocol = route.protocol,
                        .identification = context.next_identification++};
    if (packet.size() + wire::Ipv4Header::min_size > context.config.mtu) [[unlikely]] {
        return transmit_fragments(context, packet, ip, next_hop);
    }
    return transmit_one(context, packet, ip, next_hop);
}

}  // namespace pbufkit::detail
