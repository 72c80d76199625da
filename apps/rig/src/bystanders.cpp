#include "rig/bystanders.hpp"

#include "capture/envelope.hpp"

namespace pbufkit::app {
namespace {

bool answer_arp(const wire::ArpMessage& request, const wire::EthernetHeader& link,
                std::vector<std::byte>& answer) {
    const bool is_about_itself = request.sender == request.target || !request.sender.is_unicast();
    if (request.operation != wire::ArpMessage::request || is_about_itself) return false;
    answer.resize(link.size() + wire::ArpMessage::size);
    wire::EthernetHeader{link.source, made_up_mac, link.vlan, link.type}.write(answer.data());
    wire::ArpMessage{wire::ArpMessage::reply, made_up_mac, request.target, request.sender_mac, request.sender}
        .write(&answer[link.size()]);
    return true;
}

/// RFC 4861, sections 4.3 and 4.4.
bool answer_neighbour_discovery(wire::Bytes request, const netif::Headers& headers,
                                std::vector<std::byte>& answer) {
    constexpr std::size_t target_at = 8;
    constexpr std::size_t option_at = 24;
    constexpr std::uint8_t from_a_router_and_solicited = 0xC0;
    constexpr std::uint16_t target_link_address = 0x0201;
    if (request.size() < option_at || !headers.source().is_unicast()) return false;
    Envelope envelope = Envelope::of(headers, true);
    envelope.peer = wire::get_ipv6(&request[target_at]);
    std::array<std::byte, option_at + 8> message{std::byte{wire::icmp6::neighbour_advertisement}};
    wire::put8(&message[4], from_a_router_and_solicited);
    wire::put_ipv6(&message[target_at], envelope.peer);
    wire::put16(&message[option_at], target_link_address);
    wire::put_mac(&message[option_at + 2], envelope.ethernet.source);
    envelope.wrap(wire::protocol::icmp6, message, answer);
    return true;
}

}  // namespace

bool answer_solicitation(const netif::Frame& frame, const netif::Headers& headers,
                         std::vector<std::byte>& answer) {
    if (const std::optional<wire::ArpMessage> arp = headers.arp(frame))
        return answer_arp(*arp, *headers.ethernet, answer);
    return headers.ip6 && headers.icmp_type(frame) == wire::icmp6::neighbour_solicitation &&
           answer_neighbour_discovery(frame.bytes.subspan(headers.transport_at), headers, answer);
}

bool answer_stray_segment(const netif::Headers& headers, std::vector<std::byte>& answer) {
    const wire::TcpHeader& stray = *headers.tcp;
    if (headers.tcp_payload() == 0 && !stray.has(wire::tcp_flag::fin)) return false;
    std::array<std::byte, wire::TcpHeader::min_size> reset{};
    wire::TcpHeader{stray.destination_port, stray.source_port, stray.acknowledgment, 0, wire::tcp_flag::rst}
        .write(reset.data());
    Envelope::of(headers, true).wrap(wire::protocol::tcp, reset, answer);
    return true;
}

}  // namespace pbufkit::app
