#include "pbufkit/netif/frame.hpp"

namespace pbufkit::netif {

namespace {

template <class Header>
bool read_into(std::optional<Header>& header, Bytes bytes) {
    if (!header.emplace().read(bytes)) header.reset();
    return header.has_value();
}

}  // namespace

Headers::Headers(const Frame& frame) {
    if (!read_into(ethernet, frame.bytes) || ethernet->type != wire::ethertype::ipv4) return;
    if (!read_into(ip, frame.bytes.subspan(ethernet->size()))) return;
    transport_at = ethernet->size() + ip->size;
    const std::size_t end = ip->total_length == 0 ? frame.length : ethernet->size() + ip->total_length;
    if (end < transport_at || end > frame.length) return;
    transport_length = end - transport_at;
    if (ip->fragment_offset != 0) return;

    const Bytes transport = frame.bytes.first(std::min(end, frame.bytes.size())).subspan(transport_at);
    if (ip->protocol == wire::protocol::tcp) read_into(tcp, transport);
    if (ip->protocol == wire::protocol::udp) read_into(udp, transport);
}

std::optional<wire::ArpMessage> Headers::arp(const Frame& frame) const {
    std::optional<wire::ArpMessage> message;
    if (ethernet && ethernet->type == wire::ethertype::arp) {
        read_into(message, frame.bytes.subspan(ethernet->size()));
    }
    return message;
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
