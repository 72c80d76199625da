#include "pbufkit/stack/detail/ipv4/ipv4.hpp"

namespace pbufkit::detail {
namespace {

bool is_loopback(Ipv4Address address) { return address.value >> 24U == 127; }

}  // namespace

Ipv4::Ipv4(Context& context, Reassembly& reassembly, Carver& storage)
    : context_(context),
      reassembly_(reassembly),
      neighbours_(context, *this, storage, context.config.arp.entries, context.config.arp.waiting_packets) {
    derive_subnet();
}

Verdict Ipv4::input(Packet& packet, const wire::EthernetView& frame, Verified verified,
                    Ipv4Arrival& arrival) {
    const wire::Ipv4View ip{frame.payload()};
    if (!ip.fits(packet.size() - frame.size())) return Verdict::malformed;
    const std::size_t size = ip.size();
    if (!verified.ip_header && sum({ip.at, size}) != UINT16_MAX) return Verdict::bad_checksum;
    if (ip.total_length() < size || !packet.truncate(frame.size() + ip.total_length()))
        return Verdict::malformed;
    const Ipv4Address source = ip.source();
    const Ipv4Address destination = ip.destination();
    arrival.path.remote_address = source.value;
    arrival.path.protocol = ip.protocol();
    arrival.destination = destination;
    arrival.is_broadcast = destination != address();
    arrival.checksum_verified = verified.transport;
    arrival.header = ip.at + size;
    arrival.ip = ip;
    arrival.is_link_broadcast = frame.is_for_group();
    PBUFKIT_VERIFY(packet.drop_front(frame.size() + size), "the headers lie inside the packet");
    if (arrival.is_broadcast && !is_broadcast(destination)) {
        const Verdict verdict =
            input_multicast_ != nullptr ? input_multicast_(*this, packet, ip) : Verdict::not_for_us;
        if (verdict != Verdict::handled) return verdict;
    }
    if (is_forged(source)) return Verdict::malformed;
    if (!is_on_link(source) || (can_replay && context_.config.arp.learn_from_frames))
        note_sender(source, frame);
    return Verdict::handled;
}

Verdict Ipv4::reassemble(Packet& payload, Ipv4Arrival& arrival, ReceivedHeader& whole) {
    const wire::Ipv4View ip = std::exchange(arrival.ip, {whole.bytes.data()});
    whole.checksum_verified = arrival.checksum_verified;
    whole.is_link_broadcast = arrival.is_link_broadcast;
    whole.place = {ip.fragment_offset(), ip.more_fragments()};
    std::memcpy(whole.bytes.data(), ip.at, ip.size());
    const Verdict verdict = reassembly_.add(payload, whole);
    arrival.checksum_verified = whole.checksum_verified;
    arrival.is_link_broadcast = whole.is_link_broadcast;
    return verdict;
}

/// RFC 1122, section 3.2.1.3. Answering a group, or ourselves, would multiply a forged frame. Only a host
/// that has no address yet may send from 0.
bool Ipv4::is_forged(Ipv4Address source) const {
    return source == address() || source == broadcast_ || source.value >= 0xE000'0000 ||
           (is_loopback(source) && !is_loopback(address()));
}

void Ipv4::note_sender(Ipv4Address sender, const wire::EthernetView& frame) {
    const LinkAddress link = sender_of(frame);
    if (!sender.is_unicast() || link.mac.is_group()) return;
    if (can_replay && context_.config.arp.learn_from_frames) neighbours_.learn(sender, link);
    if (!is_on_link(sender)) last_router_ = link;
}

}  // namespace pbufkit::detail
