#include "capture/envelope.hpp"

namespace pbufkit::app {

Envelope Envelope::of(const netif::Headers& headers, bool is_outbound) {
    Envelope envelope{*headers.ethernet, headers.source(), headers.destination()};
    wire::EthernetHeader& ethernet = envelope.ethernet;
    if (is_outbound) {
        std::swap(ethernet.source, ethernet.destination);
        std::swap(envelope.peer, envelope.device);
    }
    if (ethernet.source.is_group() || ethernet.source == ethernet.destination) ethernet.source = made_up_mac;
    return envelope;
}

void Envelope::wrap(std::uint8_t protocol, wire::Bytes message, std::vector<std::byte>& frame) const {
    constexpr std::uint8_t hops = 255;  // Neighbour discovery takes no other.
    const std::optional<Ipv4Address> source = peer.mapped();
    const std::size_t start =
        ethernet.size() + (source ? wire::Ipv4Header::min_size : wire::Ipv6Header::size);
    frame.resize(start);
    frame.insert(frame.end(), message.begin(), message.end());
    ethernet.write(frame.data());
    Checksum sum;
    if (source) {
        const wire::Ipv4Header ip{*source, device.mapped().value_or(Ipv4Address{}),    protocol, hops,
                                  0,       detail::u16(frame.size() - ethernet.size())};
        ip.write(&frame[ethernet.size()]);
        sum = ip.pseudo_header(message.size());
    } else {
        const wire::Ipv6Header ip{peer, device, protocol, hops, detail::u16(message.size())};
        ip.write(&frame[ethernet.size()]);
        sum = ip.pseudo_header(protocol, message.size());
    }
    std::byte* checksum =
        &frame[start + (protocol == wire::protocol::tcp ? wire::TcpHeader::checksum_offset : 2)];
    wire::put16(checksum, 0);
    wire::put16(checksum, sum.add(wire::Bytes(frame).subspan(start)).value());
}

Ipv6Address sibling_of(const Ipv6Address& address, std::size_t index) {
    if (const std::optional<Ipv4Address> mapped = address.mapped()) {
        return Ipv6Address::mapping(
            {Ipv4Address::of(198, 18, 0, 0).value + mapped->value % 127 * 1024 + detail::u32(index)});
    }
    Ipv6Address sibling = address;
    sibling.octets[8] ^= detail::u8(index >> 8U);
    sibling.octets[9] ^= detail::u8(index & 0xFFU);
    return sibling;
}

}  // namespace pbufkit::app
