#include "pbufkit/netif/frame.hpp"

namespace pbufkit::netif {

namespace {

template <class Header>
bool read_into(std::optional<Header>& header, Bytes bytes) {
    if (!header.emplace().read(bytes)) header.reset();
    return header.has_value();
}

/// These two give where the packet ends in the frame, or 0 if its headers cannot be read.
std::size_t read_ipv4(const Frame& frame, Headers& headers) {
    const std::size_t link = headers.ethernet->size();
    if (!read_into(headers.ip, frame.bytes.subspan(link))) return 0;
    const wire::Ipv4Header& ip = *headers.ip;
    headers.protocol = ip.protocol;
    headers.fragment = {ip.protocol, ip.fragment_offset, ip.more_fragments, ip.identification};
    headers.transport_at = link + ip.size;
    return ip.total_length == 0 ? frame.length : link + ip.total_length;
}

std::size_t read_ipv6(const Frame& frame, Headers& headers) {
    namespace extension = wire::extension;
    const std::size_t link = headers.ethernet->size();
    if (!read_into(headers.ip6, frame.bytes.subspan(link))) return 0;
    std::uint8_t& next = headers.protocol = headers.ip6->next_header;
    std::size_t& at = headers.transport_at = link + wire::Ipv6Header::size;
    const bool is_offloaded = headers.ip6->payload_length == 0 && next != extension::none;
    const std::size_t end = is_offloaded ? frame.length : at + headers.ip6->payload_length;
    while (headers.fragment.offset == 0 && (next == extension::hop_by_hop || next == extension::routing ||
                                            next == extension::fragment || next == extension::destination)) {
        if (at + wire::FragmentHeader::size > frame.bytes.size()) return 0;
        const Bytes header = frame.bytes.subspan(at);
        const bool is_fragment = next == extension::fragment && headers.fragment.read(header);
        at += is_fragment ? wire::FragmentHeader::size : extension::size(wire::get8(&header[1]));
        next = wire::get8(header.data());
    }
    return at <= frame.bytes.size() ? end : 0;
}

}  // namespace

PBUFKIT_HOT_PATH Headers::Headers(const Frame& frame) {
    if (!read_into(ethernet, frame.bytes)) return;
    const std::size_t end = ethernet->type == wire::ethertype::ipv4   ? read_ipv4(frame, *this)
                            : ethernet->type == wire::ethertype::ipv6 ? read_ipv6(frame, *this)
                                                                      : 0;
    if (end == 0 || end < transport_at || end > frame.length) return;
    transport_length = end - transport_at;
    if (fragment.offset != 0) return;

    const Bytes transport = frame.bytes.first(std::min(end, frame.bytes.size())).subspan(transport_at);
    if (protocol == wire::protocol::tcp) read_into(tcp, transport);
    if (protocol == wire::protocol::udp) read_into(udp, transport);
}

std::optional<std::uint8_t> Headers::icmp_type(const Frame& frame) const {
    const bool is_icmp = protocol == (ip6 ? wire::protocol::icmp6 : wire::protocol::icmp);
    if (!is_icmp || fragment.offset != 0 || transport_length == 0 || transport_at >= frame.bytes.size()) {
        return std::nullopt;
    }
    return wire::get8(&frame.bytes[transport_at]);
}

std::optional<wire::ArpMessage> Headers::arp(const Frame& frame) const {
    std::optional<wire::ArpMessage> message;
    if (ethernet && ethernet->type == wire::ethertype::arp) {
        read_into(message, frame.bytes.subspan(ethernet->size()));
    }
    return message;
}

Bytes flatten(const Packet& packet, std::vector<std::byte>& scratch) {
    if (const Bytes front = packet.front(); front.size() == packet.size()) return front;
    if (scratch.size() < packet.size()) scratch.resize(std::max<std::size_t>(packet.size(), 2048));
    return *packet.contiguous(0, packet.size(), scratch);
}

}  // namespace pbufkit::netif
