// RFC 826.
#include "pbufkit/stack/wire/arp.hpp"

#include "pbufkit/stack/detail/ipv4/ipv4.hpp"

namespace pbufkit::detail {

using wire::ArpMessage;

Verdict Ipv4::input_arp(const wire::EthernetView& frame, std::size_t length) {
    ArpMessage arp;
    if (!arp.read({frame.payload(), length - frame.size()}) || arp.sender_mac.is_group())
        return Verdict::malformed;
    const bool for_us = arp.target == address();
    LinkAddress sender = sender_of(frame);
    sender.mac = arp.sender_mac;
    const bool learnt = arp.sender.is_unicast() && (for_us || neighbours_.has(arp.sender));
    if (learnt) neighbours_.learn(arp.sender, sender);
    if (for_us && arp.operation == ArpMessage::request) send_arp(ArpMessage::reply, arp.sender, sender);
    return for_us || learnt ? Verdict::handled : Verdict::not_for_us;
}

void Ipv4::announce() {
    if (address().is_unicast()) solicit(address(), context_.ethernet.broadcast());
}

void Ipv4::solicit(Ipv4Address neighbour, const LinkAddress& to) {
    send_arp(ArpMessage::request, neighbour, to);
}

void Ipv4::send_arp(std::uint16_t operation, Ipv4Address target, const LinkAddress& to) {
    Packet frame;
    std::byte* bytes = context_.ethernet.push_headers(frame, ArpMessage::size, wire::ethertype::arp, to);
    if (bytes == nullptr) return;
    ArpMessage message{operation, context_.config.mac, address(), {}, target};
    if (operation == ArpMessage::reply) message.target_mac = to.mac;
    message.write(bytes);
    static_cast<void>(context_.ethernet.transmit(frame));  // It may be lost, as on the wire.
}

}  // namespace pbufkit::detail
