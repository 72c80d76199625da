// The checks of RFC 9293, section 3.10.7.4, with those that RFC 5961 adds.
#include "tcp/tcp_internal.hpp"

namespace pbufkit::detail::tcp {
namespace {

constexpr Time challenge_interval = 50ms;

/// Tells the peer where we stand. Limited in rate, or two stacks that disagree would do so for ever.
PBUFKIT_RARE void challenge(Tcb& tcb) {
    if (now(tcb) < tcb.times.next_challenge) return;
    tcb.times.next_challenge = now(tcb) + challenge_interval;
    tcb.ack_now = true;
}

/// Judged by the configured window, not the advertised one: while that is small or shut, the peer's ACKs must
/// still get through, and they are what frees memory.
PBUFKIT_RARE bool is_in_window(const Tcb& tcb, const Incoming& segment) {
    const Sequence begin = segment.header.sequence;
    const Sequence end = begin + u32(segment.data.size()) + (segment.header.has(flag::fin) ? 1 : 0);
    return !before(end, tcb.rcv.nxt) && !after(begin, tcb.rcv.nxt + tcb.tcp.config.window);
}

PBUFKIT_RARE Verdict process_reset(Tcb& tcb, const Incoming& segment) {
    if (tcb.state == State::time_wait) return Verdict::tcp_unexpected;  // RFC 1337
    if (segment.header.sequence == tcb.rcv.nxt) {
        terminate(tcb, Error::connection_reset);
        return Verdict::handled;
    }
    if (is_in_window(tcb, segment)) challenge(tcb);
    return Verdict::tcp_out_of_window;
}

PBUFKIT_RARE Verdict process_syn(Tcb& tcb, const TcpHeader& header) {
    if (tcb.state == State::syn_received && header.sequence + 1 == tcb.rcv.nxt) {
        if (header.has(flag::ack) && header.acknowledgment == tcb.snd.una + 1) {
            tcb.ack_now = true;  // The end of a simultaneous open.
            establish(tcb, header);
        } else {
            tcb.snd.nxt = tcb.snd.una;  // Our answer was lost.
            tcb.rtt.is_timing = false;
        }
        return Verdict::handled;
    }
    challenge(tcb);
    return Verdict::tcp_unexpected;
}

Verdict process_synchronized(Tcb& tcb, Incoming& segment) {
    const TcpHeader& header = segment.header;
    if (header.has(flag::rst)) return process_reset(tcb, segment);
    if (header.has(flag::syn)) return process_syn(tcb, header);
    if (header.sequence != tcb.rcv.nxt && !is_in_window(tcb, segment)) {
        if (segment.data.empty()) challenge(tcb);
        tcb.ack_now |= !segment.data.empty();
        return Verdict::tcp_out_of_window;
    }
    if (!header.has(flag::ack)) return Verdict::tcp_unexpected;

    if (tcb.state == State::syn_received) {
        if (header.acknowledgment != tcb.snd.una + 1 || header.acknowledgment != tcb.snd.max) {
            answer_with_reset(tcb.tcp, segment);
            return Verdict::tcp_ack_of_unsent;
        }
        establish(tcb, header);
    } else if (after(header.acknowledgment, tcb.snd.max)) {
        challenge(tcb);
        return Verdict::tcp_ack_of_unsent;
    } else if (before(header.acknowledgment, tcb.snd.una - std::max<std::uint32_t>(tcb.snd.max_wnd, 1))) {
        challenge(tcb);
        return Verdict::tcp_out_of_window;
    } else {
        note_heard(tcb);
        process_ack(tcb, segment);
    }
    return tcb.state == State::closed ? Verdict::handled : receive(tcb, segment);
}

/// A peer may reuse its port while we are still in TIME_WAIT, if its numbers have moved on.
bool reopens(const Tcb& tcb, const TcpHeader& header) {
    return PBUFKIT_SELDOM(tcb.state == State::time_wait) && header.has(flag::syn) &&
           !header.has(flag::ack | flag::rst) && after(header.sequence, tcb.rcv.nxt);
}

}  // namespace

Verdict process(Tcb& tcb, Incoming& segment) {
    tcb.busy = true;
    const Verdict verdict = PBUFKIT_SELDOM(tcb.state == State::syn_sent)
                                ? tcb.tcp.active_open->input_while_syn_sent(tcb, segment)
                                : process_synchronized(tcb, segment);
    tcb.busy = false;
    if (!segment.data.empty()) segment.data.reset();  // A reply may need the buffer.
    if (tcb.snd.spare != nullptr) free_spare(tcb);
    flush_and_reap(tcb);
    return verdict;
}

PBUFKIT_HOT_PATH Verdict input(TcpContext& tcp, Packet& data, Arrival& arrival) {
    if (arrival.is_broadcast) return Verdict::not_for_us;
    TcpHeader header;
    const wire::Bytes bytes{arrival.header, data.size()};
    const bool has_source = is_ipv6(arrival.path) || Ipv4Address{arrival.path.remote_address}.is_unicast();
    if (!header.read(bytes) || !has_source) return Verdict::malformed;
    arrival.path.remote_port = header.source_port;
    arrival.path.local_port = header.destination_port;
    Incoming incoming{arrival.path, data, header};
    if (has_sack && header.size != TcpHeader::min_size) {
        read_sack_options(bytes.first(header.size).subspan(TcpHeader::min_size), incoming.sack);
    }
    if (!arrival.checksum_verified &&
        checksum_of(data, pseudo_header(arrival.path, arrival.destination, data.size())) != 0) {
        return Verdict::bad_checksum;
    }
    PBUFKIT_VERIFY(data.drop_front(header.size), "the header lies inside the segment");
    if (data.empty()) data.reset();

    Tcb* tcb = tcp.table.find(incoming.flow);
    if (tcb != nullptr && reopens(*tcb, header)) {
        incoming.reopens = true;
        incoming.unused_from = tcb->snd.max + 1;
        set_state(*tcb, State::closed);
        flush_and_reap(*std::exchange(tcb, nullptr));
    }
    return tcb != nullptr ? process(*tcb, incoming) : input_without_connection(tcp, incoming);
}

}  // namespace pbufkit::detail::tcp
