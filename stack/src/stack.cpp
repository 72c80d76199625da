#include "pbufkit/stack/stack.hpp"

#include "ipv4/icmp.hpp"
#include "tcp/tcp_internal.hpp"

namespace pbufkit {

Stack::Stack(Store& store, Link& link, detail::Carver&& storage, const Config& config)
    : context_(store, link, config),
      ip_(context_, storage),
      udp_(context_, ip_, storage),
      tcp_(context_, ip_, storage) {
    context_.has_storage = !storage.ran_short();
}

Stack::~Stack() {
    detail::tcp::forget_all(tcp_.tcp_context_);
    ip_.clear();
}

void Stack::shut_down() {
    detail::tcp::abort_all(tcp_.tcp_context_);
    detail::tcp::run_timers(tcp_.tcp_context_);
    ip_.clear();
}

void Stack::resume_sending(Time now) {
    advance(now);
    detail::tcp::resume(tcp_.tcp_context_);
}

void Stack::set_link_up(bool is_up, Time now) {
    advance(now);
    if (is_up == context_.ethernet.is_up()) return;
    context_.ethernet.set_up(is_up);
    if (!is_up) return;
    ip_.on_link_up();
    resume_sending(now);
}

Status Stack::set_address(Ipv4Address address, std::uint8_t prefix_length, Ipv4Address gateway) {
    const auto is_possible = [](Ipv4Address given) { return given.value == 0 || given.is_unicast(); };
    if (!is_possible(address) || !is_possible(gateway) || prefix_length > 32) return Error::out_of_range;
    // The resets leave from the old address, and a handler that connects again does so from the new one.
    if (address != context_.config.address) detail::tcp::abort_all(tcp_.tcp_context_);
    ip_.ipv4().set_address(address, prefix_length, gateway);
    detail::tcp::run_timers(tcp_.tcp_context_);
    return {};
}

Verdict Stack::input(Packet&& frame, Time now, Verified verified) {
    Packet packet = std::move(frame);
    packet.hold(Holder::stack);
    advance(now);
    Verdict verdict = Verdict::malformed;
    if (context_.store.owns(packet)) {
        verdict = context_.store.copy_if_borrowed(packet, Place::pool, Holder::stack)
                      ? handle(packet, verified)
                      : Verdict::no_buffer;
    }
    return tally(verdict);
}

Verdict Stack::receive(std::span<const std::byte> frame, Time now, Verified verified) {
    Store& store = context_.store;
    advance(now);  // Timers may free buffers.
    if (store.pool().exhausted() || frame.size() > store.buffer_size()) {
        reclaim(std::max<std::size_t>(detail::divide_up(frame.size(), store.buffer_size()), 1));
    }
    Result<Packet> packet = store.copy_of(frame, Place::pool, headroom::raw, Holder::stack);
    return tally(packet ? handle(*packet, verified) : Verdict::no_buffer);
}

Verdict Stack::tally(Verdict verdict) {
    ++verdicts_[static_cast<std::size_t>(verdict)];
    return verdict;
}

/// A frame climbs from here: each layer checks its header and returns, and the next is called.
Verdict Stack::handle(Packet& frame, Verified verified) {
    Headers scratch;
    wire::EthernetView link;
    if (!link.read(frame.is_flat() ? frame.front().data() : detail::peek(frame, scratch), frame.size()))
        return Verdict::malformed;
    if (link.type() == wire::ethertype::ipv6 && !detail::uses_ipv6(context_.config))
        return Verdict::ipv6_not_handled;
    if (!context_.ethernet.is_for_us(link)) return Verdict::not_for_us;
    if (link.type() != wire::ethertype::ipv4) [[unlikely]] {
#if PBUFKIT_IPV6
        if (link.type() == wire::ethertype::ipv6) return handle_ipv6(frame, link, verified);
#endif
        return link.type() == wire::ethertype::arp ? ip_.ipv4().input_arp(link, frame.size())
                                                   : Verdict::unknown_ethertype;
    }
    detail::Ipv4Arrival arrival;
    detail::ReceivedHeader whole;
    if (const Verdict verdict = ip_.ipv4().input(frame, link, verified, arrival); verdict != Verdict::handled)
        return verdict;
    if (arrival.ip.is_fragment()) [[unlikely]] {
        const Verdict verdict = ip_.ipv4().reassemble(frame, arrival, whole);
        if (verdict != Verdict::handled || frame.empty()) return verdict;
        arrival.header = detail::peek(frame, scratch);
    }
    return deliver(frame, arrival);
}

Verdict Stack::deliver(Packet& payload, detail::Ipv4Arrival& arrival) {
    namespace icmp = detail::icmp;
    detail::Ipv4& ipv4 = ip_.ipv4();
    Verdict verdict = Verdict::unknown_protocol;
    switch (arrival.path.protocol) {
        case wire::protocol::tcp: return detail::tcp::input(tcp_.tcp_context_, payload, arrival);
        case wire::protocol::icmp:
            verdict = icmp::input(ipv4, payload, arrival);
            if (verdict != Verdict::icmp_not_handled || arrival.is_broadcast) return verdict;
            return detail::tcp::input_icmp(tcp_.tcp_context_, payload) ? Verdict::handled : verdict;
        case wire::protocol::udp:
            verdict = udp_.input(payload, arrival);
            if (verdict != Verdict::port_closed) return verdict;
            break;
        default:
            if (arrival.path.protocol == wire::protocol::igmp && arrival.destination.is_multicast())
                return Verdict::handled;
    }
    const auto problem = verdict == Verdict::port_closed ? icmp::Problem::port_unreachable
                                                         : icmp::Problem::protocol_unreachable;
    icmp::report(ipv4, problem, arrival.ip, arrival.is_link_broadcast, payload);
    return verdict;
}

#if PBUFKIT_IPV6
Verdict Stack::handle_ipv6(Packet& packet, const wire::EthernetView& frame, Verified verified) {
    detail::Ipv6& ipv6 = ip_.ipv6();
    detail::Ipv6Arrival arrival;
    if (const Verdict verdict = ipv6.input(packet, frame, verified, arrival); verdict != Verdict::handled)
        return verdict;
    std::array<std::byte, detail::longest_transport_header> scratch;
    detail::Arrival summary = arrival.summary(detail::peek(packet, scratch));
    switch (arrival.ip.next_header) {
        case wire::protocol::tcp: return detail::tcp::input(tcp_.tcp_context_, packet, summary);
        case wire::protocol::icmp6: {
            detail::Refusal refusal;
            const Verdict verdict = ipv6.input_icmp(std::move(packet), arrival, refusal);
            return detail::tcp::input_refusal(tcp_.tcp_context_, refusal) ? Verdict::handled : verdict;
        }
        case wire::protocol::udp: {
            const Verdict verdict = udp_.input(packet, summary);
            if (verdict == Verdict::port_closed)
                ipv6.report(detail::Ipv6::Problem::port_unreachable, 0, arrival, std::move(packet));
            return verdict;
        }
        default: return Verdict::handled;  // It was a fragment, or had no payload.
    }
}
#endif

void Stack::run_timers(Time now) {
    if (now == never) return;
    context_.now = now;
    ip_.advance();
    detail::tcp::run_timers(tcp_.tcp_context_);
    context_.next_timer = next_deadline();
}

Status Stack::make_room_for(const Packet& packet) {
    return context_.policy.admit(packet.charge(), Holder::application) ? Error::none : Error::over_budget;
}

}  // namespace pbufkit
