#include "pbufkit/netif/detail/frame.hpp"

namespace pbufkit::netif {

Headers::Headers(const Frame& frame) : ethernet(wire::EthernetHeader::parse(frame.bytes)) {
    if (!ethernet || ethernet->type != wire::ethertype::ipv4) return;
    ip = wire::Ipv4Header::parse(frame.bytes.subspan(ethernet->size()));
    if (!ip) return;
    transport_at = ethernet->size() + ip->size;
    const std::size_t end = ip->total_length == 0 ? frame.length : ethernet->size() + ip->total_length;
    if (end < transport_at || end > frame.length) return;
    transport_length = end - transport_at;
    if (ip->fragment_offset != 0) return;

    const Bytes transport = frame.bytes.first(std::min(end, frame.bytes.size())).subspan(transport_at);
    if (ip->protocol == wire::protocol::tcp) tcp = wire::TcpHeader::parse(transport);
    if (ip->protocol == wire::protocol::udp) udp = wire::UdpHeader::parse(transport);
}

std::optional<wire::ArpMessage> Headers::arp(const Frame& frame) const {
    if (!ethernet || ethernet->type != wire::ethertype::arp) return std::nullopt;
    return wire::ArpMessage::parse(frame.bytes.subspan(ethernet->size()));
}

bool Headers::is_from(const Station& station) const {
    if (ip && ip->source == station.address) return true;
    // On a loopback interface both hardware addresses are the same, and tell nothing.
    return ethernet && ethernet->source == station.mac && ethernet->destination != station.mac;
}

Flow Headers::flow(bool outbound) const {
    if (!ip) return {};
    Flow flow{.remote_address = (outbound ? ip->destination : ip->source).value, .protocol = ip->protocol};
    if (tcp || udp) {
        flow.remote_port = tcp ? tcp->source_port : udp->source_port;
        flow.local_port = tcp ? tcp->destination_port : udp->destination_port;
        if (outbound) std::swap(flow.remote_port, flow.local_port);
    }
    return flow;
}

Bytes flatten(const Packet& packet, std::vector<std::byte>& scratch) {
    if (scratch.size() < packet.size()) scratch.resize(std::max<std::size_t>(packet.size(), 2048));
    return *packet.contiguous(0, packet.size(), scratch);
}

}  // namespace pbufkit::netif
