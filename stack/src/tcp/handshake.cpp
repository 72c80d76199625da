#include "ipv4/icmp.hpp"
#include "tcp/tcp_internal.hpp"

namespace pbufkit::detail::tcp {
namespace {

constexpr std::uint16_t default_mss = 536;
constexpr std::uint16_t default_ipv6_mss = 1220;
constexpr std::uint16_t smallest_mss = 28;  // What the smallest MTU leaves.

std::uint16_t peer_mss_of(const Incoming& syn) {
    if (syn.header.mss == 0) return is_ipv6(syn.flow) ? default_ipv6_mss : default_mss;
    return std::max(syn.header.mss, smallest_mss);
}

/// What was sent in larger segments is lost, but not through congestion (RFC 8201, section 5.4).
bool resend_in_smaller_segments(Tcb& tcb, Sequence refused) {
    const std::uint16_t mss = mss_for(tcb.tcp, tcb.flow);
    if (!is_open(tcb) || mss >= tcb.snd.mss || before(refused, tcb.snd.una) || after(refused, tcb.snd.max))
        return false;
    tcb.snd.mss = mss;
    tcb.snd.nxt = tcb.snd.una;
    tcb.rtt.is_timing = false;
    tcb.scoreboard = {};
    tcb.congestion.recovering = false;
    flush_and_reap(tcb);
    return true;
}

Tcb* open(TcpContext& tcp, const Path& flow, TcpHandler& handler, Sequence initial) {
    Tcb* tcb = tcp.table.add(tcp, flow, handler);
    if (tcb == nullptr) return nullptr;
    tcb->snd.una = tcb->snd.nxt = tcb->snd.max = tcb->congestion.recover = initial;
    tcb->snd.end = initial + 1;
    // The headers may need a segment too. A short frame is better than a copy, unless that has to be.
    const std::uint8_t segments = tcp.context.ethernet.capabilities().max_segments;
    tcb->snd.most_parts = segments > 1 ? u8(segments - 1U) : UINT8_MAX;
    tcb->times.heard = tcp.context.now;
    return tcb;
}

void accept_syn(Tcb& tcb, Sequence peer_initial, std::uint16_t peer_mss) {
    tcb.rcv.nxt = tcb.rcv.edge = peer_initial + 1;
    tcb.snd.mss = std::min(peer_mss, mss_for(tcb.tcp, tcb.flow));
    set_state(tcb, State::syn_received);
}

void send_cookie(TcpContext& tcp, const Incoming& syn, Sequence initial) {
    expect_cookies(tcp);
    send_empty(tcp, syn.flow,
               {.sequence = initial,
                .acknowledgment = syn.header.sequence + 1,
                .flags = flag::syn | flag::ack,
                .window = TcpPolicy::opening_window(tcp),
                .mss = mss_for(tcp, syn.flow)});
}

Verdict answer_syn(TcpContext& tcp, const Incoming& syn, TcpHandler& listener) {
    if (!listener.on_connection_request(remote_end(syn.flow), syn.flow.local_port)) {
        answer_with_reset(tcp, syn);
        return Verdict::port_closed;
    }
    const std::uint16_t peer_mss = peer_mss_of(syn);
    const Sequence cookie = make_cookie(tcp, syn.flow, syn.header.sequence, peer_mss);
    if (tcp.table.full() && !recycle_time_wait(tcp)) {
        if (TcpPolicy::answers_with_cookie(tcp)) {
            send_cookie(tcp, syn, cookie);
            return Verdict::handled;
        }
        probe_longest_silent(tcp);
    }
    // RFC 9293, section 3.6.1: above all that the last connection used, so that none of its segments fits
    // this one.
    const Sequence initial = syn.reopens ? wire::later_of(cookie, syn.unused_from) : cookie;
    Tcb* tcb = open(tcp, syn.flow, listener, initial);
    if (tcb == nullptr) return Verdict::no_memory;
    tcb->can_be_forgotten = initial == cookie;
    tcb->sack_permitted = has_sack && tcp.config.sack && syn.sack.permitted;
    accept_syn(*tcb, syn.header.sequence, peer_mss);
    flush_and_reap(*tcb);
    return Verdict::handled;
}

Verdict redeem_cookie(TcpContext& tcp, Incoming& segment, TcpHandler& listener) {
    const Sequence peer_initial = segment.header.sequence - 1;
    const Sequence initial = segment.header.acknowledgment - 1;
    const auto [is_recent, peer_mss] = check_cookie(tcp, segment.flow, peer_initial, initial);
    if (peer_mss == 0) {
        // A later segment of a good connection, such as its FIN, fails the check too. It will come again.
        if (!is_recent) answer_with_reset(tcp, segment);
        return Verdict::tcp_no_connection;
    }
    free_table_entry(tcp);
    Tcb* tcb = open(tcp, segment.flow, listener, initial);
    if (tcb == nullptr) return Verdict::no_memory;
    accept_syn(*tcb, peer_initial, peer_mss);
    tcb->snd.nxt = tcb->snd.max = initial + 1;
    tcb->rcv.max_offered = TcpPolicy::opening_window(tcp);
    tcb->rcv.edge += tcb->rcv.max_offered;
    return process(*tcb, segment);
}

Verdict input_while_syn_sent(Tcb& tcb, Incoming& segment) {
    const TcpHeader& header = segment.header;
    if (header.has(flag::ack) && header.acknowledgment != tcb.snd.una + 1) {
        if (!header.has(flag::rst)) answer_with_reset(tcb.tcp, segment);
        return Verdict::tcp_unexpected;
    }
    if (header.has(flag::rst) && header.has(flag::ack)) {
        terminate(tcb, Error::connection_reset);
        return Verdict::handled;
    }
    if (header.has(flag::rst) || !header.has(flag::syn)) return Verdict::tcp_unexpected;

    tcb.sack_permitted = uses_sack(tcb) && segment.sack.permitted;
    accept_syn(tcb, header.sequence, peer_mss_of(segment));
    if (header.has(flag::ack)) {
        tcb.ack_now = true;
        tcb.snd.nxt = tcb.snd.max = header.acknowledgment;
        establish(tcb, header);
    } else {
        tcb.snd.nxt = tcb.snd.una;  // Both ends opened at once: our SYN goes again, with an ACK.
        tcb.rtt.is_timing = false;
    }
    return Verdict::handled;
}

constexpr ActiveOpen active_open{input_while_syn_sent, [](TcpContext& tcp, const Packet& message) {
                                     return input_refusal(
                                         tcp, icmp::read_refusal(message, tcp.context.config.address));
                                 }};

}  // namespace

Result<Tcb*> connect(TcpContext& tcp, Endpoint to, TcpHandler& handler) {
    const Context& context = tcp.context;
    if (!context.has_storage) return Error::storage_too_small;
    if (!tcp.context.ethernet.is_up()) return Error::link_down;
    Path flow = path_between(to, {}, wire::protocol::tcp);
    if (!tcp.ip.can_reach(flow) || !tcp.ip.choose_source(flow) || to.port == 0) return Error::no_route;
    const std::uint32_t start =
        keyed_hash(context.config.seed, words_of(flow, context.config.seed));  // RFC 6056, algorithm 3.
    for (unsigned tries = 0; flow.local_port == 0 || tcp.table.find(flow) != nullptr; ++tries) {
        if (tries == free_ports) return Error::port_in_use;
        flow.local_port = free_port(start + tcp.opened++);
    }
    free_table_entry(tcp);
    Tcb* tcb = open(tcp, flow, handler, initial_sequence(tcp, flow));
    if (tcb == nullptr) return Error::pool_empty;
    tcp.active_open = &active_open;
    tcb->known_to_handler = true;
    tcb->sack_permitted = has_sack && tcp.config.sack;
    flush_and_reap(*tcb);
    return tcb;
}

PBUFKIT_RARE Verdict input_without_connection(TcpContext& tcp, Incoming& segment) {
    const TcpHeader& header = segment.header;
    if (header.has(flag::rst)) return Verdict::tcp_no_connection;
    auto* listener = static_cast<TcpHandler*>(tcp.listeners.find(segment.flow.local_port));
    if (listener != nullptr) {
        if (!header.has(flag::ack)) {
            return header.has(flag::syn) ? answer_syn(tcp, segment, *listener) : Verdict::tcp_no_connection;
        }
        if (!header.has(flag::syn) && tcp.context.now < tcp.cookies_until) {
            return redeem_cookie(tcp, segment, *listener);
        }
    }
    answer_with_reset(tcp, segment);
    return listener != nullptr ? Verdict::tcp_no_connection : Verdict::port_closed;
}

/// Only a handshake is given up, and only for the very SYN. Anyone could end a connection otherwise (RFC
/// 5927).
bool input_refusal(TcpContext& tcp, const Refusal& refusal) {
    Tcb* tcb = tcp.table.find(refusal.path);
    if (has_ipv6 && refusal.is_too_big)
        return tcb != nullptr && resend_in_smaller_segments(*tcb, refusal.sequence);
    if (tcb == nullptr || tcb->state != State::syn_sent || refusal.sequence != tcb->snd.una) return false;
    terminate(*tcb, Error::connection_reset);
    flush_and_reap(*tcb);
    return true;
}

PBUFKIT_RARE void establish(Tcb& tcb, const TcpHeader& header) {
    start_congestion_control(tcb);
    tcb.snd.una = tcb.snd.nxt = header.acknowledgment;
    tcb.snd.wl1 = header.sequence;
    tcb.snd.wnd = tcb.snd.max_wnd = header.window;
    tcb.timers.stop(Timer::retransmit);
    tcb.timers.retries = 0;
    set_state(tcb, State::established);
    restart_keepalive(tcb);
    TcpPolicy::mark_active(tcb);
    tcb.known_to_handler = true;
    tcb.handler->on_connected(tcb);
}

}  // namespace pbufkit::detail::tcp
