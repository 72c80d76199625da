#include "pbufkit/stack/detail/ipv4/ipv4.hpp"

namespace pbufkit::detail {
namespace {

bool is_loopback(Ipv4Address address) { return address.value >> 24U == 127; }

void copy_header(Ipv4Arrival& arrival, wire::Bytes header) {
    constexpr std::size_t usual = wire::Ipv4Header::min_size;  // A copy of a fixed size is a few moves.
    if (takes_short_cuts && arrival.ip.size == usual) [[likely]] {
        std::memcpy(arrival.bytes.data(), header.data(), usual);
    } else {
        std::memcpy(arrival.bytes.data(), header.data(), arrival.ip.size);
    }
}

}  // namespace

Ipv4::Ipv4(Context& context, Ethernet& ethernet, Reassembly& reassembly, Carver& storage)
    : context_(context),
      ethernet_(ethernet),
      reassembly_(reassembly),
      neighbours_(context, ethernet, *this, storage, context.config.arp.entries,
                  context.config.arp.waiting_packets),
      netmask_(netmask_of(context.config.prefix_length)) {}

Verdict Ipv4::input(Packet& packet, const wire::EthernetHeader& frame, Verified verified,
                    Ipv4Arrival& arrival) {
    const wire::Bytes bytes = peek(packet, arrival.bytes);
    const wire::Ipv4Header& ip = arrival.ip;
    arrival.checksum_verified = verified.transport;
    arrival.is_link_broadcast = frame.destination.is_group();
    if (!arrival.ip.read(bytes)) return Verdict::malformed;
    if (!verified.ip_header && fold(sum_short(bytes.data(), ip.size)) != UINT16_MAX)
        return Verdict::bad_checksum;
    if (bytes.data() != arrival.bytes.data()) copy_header(arrival, bytes);
    if (ip.total_length < ip.size || !packet.truncate(ip.total_length)) return Verdict::malformed;
    if (ip.destination != address() && !is_broadcast(ip.destination)) return Verdict::not_for_us;
    if (is_forged(ip.source)) return Verdict::malformed;

    note_sender(ip.source, frame);
    drop_header(packet, ip.size);
    if (ip.is_fragment()) [[unlikely]] {
        return input_fragment(packet, arrival);
    }
    return Verdict::handled;
}

Verdict Ipv4::input_fragment(Packet& packet, Ipv4Arrival& arrival) {
    const Verdict verdict =
        reassembly_.add(packet, arrival, {arrival.ip.fragment_offset, arrival.ip.more_fragments});
    if (verdict == Verdict::handled && !packet.empty() && arrival.ip.read(arrival.bytes))
        arrival.ip.more_fragments = false;
    return verdict;
}

/// RFC 1122, section 3.2.1.3. Answering a group, or ourselves, would multiply a forged frame. Only a host
/// that has no address yet may send from 0.
bool Ipv4::is_forged(Ipv4Address source) const {
    return source == address() || is_broadcast(source) || (!source.is_unicast() && source.value != 0) ||
           (is_loopback(source) && !is_loopback(address()));
}

void Ipv4::note_sender(Ipv4Address sender, const wire::EthernetHeader& frame) {
    if (!sender.is_unicast() || frame.source.is_group()) return;
    if (can_replay && context_.config.arp.learn_from_frames)
        neighbours_.learn(sender, {frame.source, frame.vlan});
    if (!is_on_link(sender)) last_router_ = {frame.source, frame.vlan};
}

}  // namespace pbufkit::detail
