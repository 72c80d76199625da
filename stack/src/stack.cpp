#include "pbufkit/stack/stack.hpp"

#include "ipv4/icmp.hpp"
#include "tcp/tcp_internal.hpp"

namespace pbufkit {

Stack::Stack(Store& store, Link& link, detail::Carver&& storage, const Config& config)
    : context_(*this, store, link, config),
      arp_(context_, storage),
      reassembly_(context_, arp_, storage),
      udp_(context_, arp_, storage),
      tcp_(context_, arp_, storage) {}

Stack::~Stack() {
    detail::tcp::forget_all(tcp_.tcp_context_);
    reassembly_.clear();
    arp_.clear();
}

void Stack::shut_down() {
    detail::tcp::abort_all(tcp_.tcp_context_);
    reassembly_.clear();
    arp_.clear();
}

PBUFKIT_HOT_PATH Verdict Stack::input(Packet&& frame, Time now, Verified verified) {
    Packet packet = std::move(frame);
    packet.hold(Holder::stack);
    advance(now);
    const Verdict verdict = input_ethernet(packet, verified);
    ++verdicts_[static_cast<std::size_t>(verdict)];
    return verdict;
}

Verdict Stack::receive(std::span<const std::byte> frame, Time now, Verified verified) {
    Store& store = context_.store;
    advance(now);  // Timers may free buffers.
    reclaim(std::max<std::size_t>(detail::divide_up(frame.size(), store.buffer_size()), 1));
    Result<Packet> packet = store.copy_of(frame, Place::pool, headroom::raw, Holder::stack);
    if (packet) return input(std::move(*packet), now, verified);
    ++verdicts_[static_cast<std::size_t>(Verdict::no_buffer)];
    return Verdict::no_buffer;
}

Verdict Stack::input_ethernet(Packet& frame, Verified verified) {
    if (!context_.store.owns(frame)) return Verdict::malformed;
    if (frame.is_borrowed() && !frame.unshare(Place::pool, Holder::stack)) return Verdict::no_buffer;
    std::array<std::byte, wire::EthernetHeader::max_size> scratch;
    wire::EthernetHeader header;
    if (!header.read(detail::peek(frame, scratch))) return Verdict::malformed;
    if (header.type == wire::ethertype::ipv6) return Verdict::ipv6_not_handled;
    if (header.destination != context_.config.mac && !header.destination.is_group()) {
        return Verdict::not_for_us;
    }
    (void)frame.drop_front(header.size());
    if (header.type == wire::ethertype::ipv4) return input_ipv4(frame, header, verified);
    return header.type == wire::ethertype::arp ? arp_.input(frame, header) : Verdict::unknown_ethertype;
}

Verdict Stack::input_ipv4(Packet& packet, const wire::EthernetHeader& frame, Verified verified) {
    std::array<std::byte, wire::Ipv4Header::max_size> scratch;
    const wire::Bytes bytes = detail::peek(packet, scratch);
    detail::Arrival arrival{{}, verified.transport};
    const wire::Ipv4Header& ip = arrival.ip;
    if (!arrival.ip.read(bytes)) return Verdict::malformed;
    if (!verified.ip_header && detail::fold(detail::sum_short(bytes.data(), ip.size)) != UINT16_MAX) {
        return Verdict::bad_checksum;
    }
    if (ip.total_length < ip.size || !packet.truncate(ip.total_length)) return Verdict::malformed;
    if (ip.destination != context_.config.address && !context_.is_broadcast(ip.destination)) {
        return Verdict::not_for_us;
    }
    // Answering a group, or ourselves, would multiply a forged frame. A host with no address yet sends from
    // 0.
    const bool forged = ip.source == context_.config.address || context_.is_broadcast(ip.source);
    if (forged || (!ip.source.is_unicast() && ip.source.value != 0)) return Verdict::malformed;

    arp_.heard(ip.source, frame);
    (void)packet.drop_front(ip.size);
    if (ip.is_fragment()) [[unlikely]] {
        const Verdict verdict = reassembly_.add(packet, arrival);
        if (ip.is_fragment()) return verdict;
    }
    return deliver(packet, arrival);
}

Verdict Stack::deliver(Packet& payload, const detail::Arrival& arrival) {
    switch (arrival.ip.protocol) {
        case wire::protocol::udp: return udp_.input(std::move(payload), arrival);
        case wire::protocol::tcp: return detail::tcp::input(tcp_.tcp_context_, std::move(payload), arrival);
        case wire::protocol::icmp: return detail::icmp::input(context_, arp_, std::move(payload), arrival);
        default:
            detail::icmp::report(context_, arp_, detail::icmp::Problem::protocol_unreachable, arrival.ip,
                                 payload);
            return Verdict::unknown_protocol;
    }
}

void Stack::run_timers() {
    arp_.advance();
    reassembly_.advance();
    detail::tcp::run_timers(tcp_.tcp_context_);
}

/// Each kind of queue sheds its own oldest entry before another's. Out-of-order data, which a peer is sure to
/// send again, never displaces more of its kind.
bool Stack::evict_for(Holder claimant) {
    const auto fragments = [&] { return reassembly_.evict_oldest(Resource::pbuf_pool); };
    const auto out_of_order = [&] { return detail::tcp::evict_out_of_order(tcp_.tcp_context_); };
    switch (claimant) {
        case Holder::tcp_out_of_order: return fragments() || arp_.evict_oldest();
        case Holder::reassembly: return fragments() || out_of_order() || arp_.evict_oldest();
        case Holder::arp_queue: return arp_.evict_oldest() || fragments() || out_of_order();
        default: return out_of_order() || arp_.evict_oldest() || fragments();
    }
}

bool Stack::reclaim(std::size_t buffers) {
    const Pool& pool = context_.store.pool();
    while (pool.available() < buffers) {
        if (!context_.is_fair() || buffers > pool.stats().capacity || !evict_for(Holder::rx_queue)) {
            return false;
        }
    }
    return true;
}

Status Stack::make_room_for(const Packet& packet) {
    const Charge charge = packet.charge();
    if (context_.make_room(charge, Holder::application)) return {};
    context_.report(charge, Shortage::over_budget);
    return Error::over_budget;
}

}  // namespace pbufkit
