#include "ipv4/icmp.hpp"

namespace pbufkit::detail {

Ipv4::Ipv4(Context& context, Ethernet& ethernet, Carver& storage)
    : context_(context),
      ethernet_(ethernet),
      neighbours_(context, ethernet, *this, storage),
      reassembly_(context, storage),
      netmask_(netmask_of(context.config.prefix_length)) {}

Verdict Ipv4::input(Packet& packet, const wire::EthernetHeader& frame, Verified verified,
                    Ipv4Arrival& arrival) {
    std::array<std::byte, wire::Ipv4Header::max_size> scratch;
    const wire::Bytes bytes = peek(packet, scratch);
    const wire::Ipv4Header& ip = arrival.ip;
    arrival.checksum_verified = verified.transport;
    if (!arrival.ip.read(bytes)) return Verdict::malformed;
    if (!verified.ip_header && fold(sum_short(bytes.data(), ip.size)) != UINT16_MAX)
        return Verdict::bad_checksum;
    if (ip.total_length < ip.size || !packet.truncate(ip.total_length)) return Verdict::malformed;
    if (ip.destination != address() && !is_broadcast(ip.destination)) return Verdict::not_for_us;
    // Answering a group, or ourselves, would multiply a forged frame. Only a host that has no address yet
    // may send from 0.
    const bool forged = ip.source == address() || is_broadcast(ip.source);
    if (forged || (!ip.source.is_unicast() && ip.source.value != 0)) return Verdict::malformed;

    note_sender(ip.source, frame);
    drop_header(packet, ip.size);
    if (ip.is_fragment()) [[unlikely]] {
        return reassembly_.add(packet, arrival);
    }
    return Verdict::handled;
}

void Ipv4::note_sender(Ipv4Address sender, const wire::EthernetHeader& frame) {
    ethernet_.note_vlan(frame.vlan);
    const bool cannot_ask = context_.config.arp.learn_from_frames || !is_on_link(sender);
    if (cannot_ask && sender.is_unicast()) neighbours_.learn(sender, {frame.source, frame.vlan});
}

void Ipv4::advance() {
    neighbours_.advance();
    while (reassembly_.next_deadline() <= context_.now) {
        Ipv4Arrival arrival;
        const Packet first_fragment = reassembly_.expire_oldest(arrival);
        if (!first_fragment.empty())
            icmp::report(*this, icmp::Problem::reassembly_timed_out, arrival, first_fragment);
    }
}

void Ipv4::clear() {
    reassembly_.clear();
    neighbours_.clear();
}

}  // namespace pbufkit::detail
