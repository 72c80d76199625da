#include "tcp/tcp_internal.hpp"

namespace pbufkit::detail::tcp {
namespace {

constexpr Time ack_delay = 40ms;

/// Fills in the checksum. Says whether it has left, or is lost like one that has.
bool finish_and_send(TcpContext& tcp, const Path& flow, Packet& segment, std::byte* header) {
    // Only IPv6 can come to send a segment in fragments.
    const bool is_offloaded = is_ipv6(flow) ? tcp.ip.offloads_checksum(flow, segment.size())
                                            : tcp.context.ethernet.capabilities().transport_checksum;
    if (!is_offloaded) {
        wire::put16(header + TcpHeader::checksum_offset,
                    checksum_of(segment, pseudo_header(flow, tcp.context.config.address, segment.size())));
    }
    segment.hold(Holder::stack, flow);
    return tcp.ip.send(std::move(segment), flow).error() != Error::heap_full;
}

/// Unless the link has room after all, `resume` gives the connection its turn. The timer is for a driver that
/// forgets to say that it has room.
PBUFKIT_RARE bool must_wait_for_link(Tcb& tcb) {
    Ethernet& ethernet = tcb.context.ethernet;
    if (ethernet.flush()) return false;
    tcb.awaits_link = true;
    if (ethernet.is_up()) retry_soon(tcb);
    return true;
}

/// A repeated SYN offers what the first did.
std::uint16_t syn_window(const Tcb& tcb) {
    return tcb.rcv.max_offered == 0 ? TcpPolicy::opening_window(tcb.tcp) : tcb.rcv.max_offered;
}

PBUFKIT_RARE void add_options(std::byte* header, std::size_t size, wire::Bytes options) {
    std::memcpy(header + size, options.data(), options.size());
    wire::put8(header + TcpHeader::size_offset, (size + options.size()) / 4 << 4U);
}

/// Sends with the current acknowledgment and window, and notes that they have been told.
bool send_from(Tcb& tcb, Sequence sequence, std::uint8_t flags, Packet& data) {
    if (!tcb.context.ethernet.is_clear() && must_wait_for_link(tcb)) return false;
    Receiver& rcv = tcb.rcv;
    const bool is_syn = PBUFKIT_SELDOM((flags & flag::syn) != 0);
    const std::uint16_t window = is_syn ? syn_window(tcb) : TcpPolicy::window_to_offer(tcb);
    const std::uint16_t mss = is_syn ? mss_for(tcb.tcp, tcb.flow) : std::uint16_t{0};
    const TcpHeader header{tcb.flow.local_port, tcb.flow.remote_port, sequence, rcv.nxt, flags, window, mss};
    // Blocks go only on a bare ACK, so they never take room from data. An ACK that is due for a gap is not
    // spent on data.
    const bool has_blocks = uses_sack(tcb) && PBUFKIT_SELDOM(rcv.out_of_order != nullptr);
    const bool is_bare = data.empty();
    OptionBytes room;
    wire::Bytes options;
    if (is_syn && uses_sack(tcb)) options = write_sack_permitted(room);
    if (has_blocks && is_bare) options = write_sack_blocks(tcb, room);
    const std::size_t size = header.written_size() + options.size();
    std::byte* bytes = tcb.context.push_header(data, size, Ip::headroom(tcb.flow));
    if (bytes != nullptr) {
        header.write(bytes);
        if (!options.empty()) add_options(bytes, header.written_size(), options);
    }
    if (bytes == nullptr || !finish_and_send(tcb.tcp, tcb.flow, data, bytes)) {
        retry_soon(tcb);
        return false;
    }
    rcv.edge = rcv.nxt + header.window;
    rcv.max_offered = std::max(rcv.max_offered, header.window);
    tcb.ack_now = tcb.ack_now && has_blocks && !is_bare;
    tcb.ack_owed = false;
    tcb.timers.stop(Timer::delayed_ack);
    return true;
}

PBUFKIT_SIDE_PATH void send_ack(Tcb& tcb, Sequence sequence) {
    Packet nothing;
    send_from(tcb, sequence, flag::ack, nothing);
}

/// A segment with no data must lie inside the peer's window, or the peer ignores what it acknowledges.
Sequence control_sequence(const Tcb& tcb) {
    const Sender& snd = tcb.snd;
    return tcb.state < State::established ? snd.max
                                          : snd.una + std::min<std::uint32_t>(snd.max - snd.una, snd.wnd);
}

/// For the segment that has the last queued byte.
unsigned final_flags(const Tcb& tcb, bool has_data) {
    const bool more_follows = tcb.snd.blocked && TcpPolicy::hurries_acks(tcb);
    return (has_data && !more_follows ? flag::psh : 0U) | (tcb.snd.closed ? flag::fin : 0U);
}

void advance_sender(Tcb& tcb, std::uint32_t count) {
    Sender& snd = tcb.snd;
    if (snd.una == snd.max) tcb.timers.stop(Timer::retransmit);  // It was timing a shut window.
    if (snd.nxt == snd.max && !tcb.rtt.is_timing) {
        tcb.rtt.is_timing = true;
        tcb.rtt.timed_at = to_ticks(now(tcb));
        tcb.rtt.timed_until = snd.nxt + count;
    }
    tcb.times.data_sent = now(tcb);
    snd.nxt += count;
    snd.max = wire::later_of(snd.max, snd.nxt);
}

/// How many queued bytes the next segment has, or 0 if it should wait: RFC 9293, sections 3.7.4
/// and 3.8.6.2.1.
std::uint32_t next_length(const Tcb& tcb) {
    const Sender& snd = tcb.snd;
    const std::uint32_t pending = snd.end - snd.nxt;
    const Congestion& congestion = tcb.congestion;
    const std::uint32_t limited_transmit =  // RFC 3042
        congestion.recovering ? 0 : std::min<std::uint32_t>(congestion.duplicate_acks, 2) * snd.mss;
    const std::uint32_t window = std::min<std::uint32_t>(
        snd.wnd, congestion.window + (uses_sack(tcb) ? left_network(tcb) : limited_transmit));
    const std::uint32_t full = TcpPolicy::segment_size(tcb);
    const std::uint32_t length = least_of(pending, ahead(snd.nxt, snd.una + window), full);
    if (snd.nxt == snd.una || length == full) return length;
    const bool cannot_grow = length == pending && (snd.no_delay || snd.blocked || snd.closed);
    return cannot_grow || before(snd.nxt, snd.max) || length >= snd.max_wnd / 2U ? length : 0;
}

/// The writer waits for memory that only an ACK can free, and the peer may delay that one, as less than two
/// full segments are on their way. If it has not come in twice the best round trip, a probe asks for it.
/// After a lone block the delay is certain, so the probe follows at once.
void hurry_ack(Tcb& tcb, bool has_just_sent) {
    constexpr Time slack = 250us;
    const Sender& snd = tcb.snd;
    const std::uint32_t in_flight = snd.max - snd.una;
    const bool waits =
        PBUFKIT_SELDOM(snd.blocked) && snd.max == snd.end && in_flight != 0 && in_flight < 2U * snd.mss;
    if (!waits || !TcpPolicy::hurries_acks(tcb)) {
        tcb.timers.stop(Timer::hurry);
        return;
    }
    const Time due =
        latest(tcb.times.data_sent, tcb.times.progress) + from_ticks(2 * tcb.rtt.least + to_ticks(slack));
    if (due > now(tcb)) start_timer(tcb, Timer::hurry, due - now(tcb));
    if (has_just_sent && snd.first == snd.last) send_probe(tcb);
}

/// The SYN, or a FIN with no data.
PBUFKIT_RARE PBUFKIT_SIDE_PATH void send_control(Tcb& tcb, std::uint8_t flags) {
    send_data(tcb, tcb.snd.nxt, 0, flags);
}

PBUFKIT_RARE PBUFKIT_SIDE_PATH void resend(Tcb& tcb) {
    const Sender& snd = tcb.snd;
    if (uses_sack(tcb)) return resend_lost(tcb);
    tcb.congestion.resend_first = false;
    if (snd.una != snd.max)
        send_data(tcb, snd.una, least_of(snd.max - snd.una, snd.queued, std::uint32_t{snd.mss}));
}

void send_queued(Tcb& tcb) {
    Sender& snd = tcb.snd;
    const Sequence old_max = snd.max;
    if (snd.una == snd.max && snd.queued != 0) restart_if_idle(tcb);
    if (PBUFKIT_SELDOM(tcb.congestion.resend_first) || (uses_sack(tcb) && tcb.congestion.recovering)) {
        if (must_wait_for_link(tcb)) return;
        resend(tcb);
    }
    while (before(snd.nxt, snd.end)) {
        const std::uint32_t length = next_length(tcb);
        if (length == 0 || send_data(tcb, snd.nxt, length) == 0) break;
    }
    if (PBUFKIT_SELDOM(snd.closed) && snd.nxt == snd.end) send_control(tcb, flag::ack);
    const bool hurried = tcb.timers.is_running(Timer::hurry);
    hurry_ack(tcb, snd.max != old_max);
    if (uses_sack(tcb) && (snd.max != old_max || (!hurried && tcb.timers.is_running(Timer::hurry))))
        set_loss_timer(tcb);
}

/// A window update is worth a segment of its own when it doubles the window, or lets a waiting peer go on.
bool has_window_news(const Tcb& tcb) {
    if (after(tcb.rcv.edge, tcb.rcv.nxt + tcb.tcp.config.window / 2U) || !is_open(tcb) || tcb.rcv.closed)
        return false;
    const std::uint32_t promised = ahead(tcb.rcv.nxt, tcb.rcv.edge);
    const std::uint32_t offer = TcpPolicy::window_to_offer(tcb);
    return offer > promised && (offer >= 2 * promised || promised < peer_send_unit(tcb));
}

}  // namespace

void send_empty(TcpContext& tcp, const Path& flow, TcpHeader&& header) {
    header.source_port = flow.local_port;
    header.destination_port = flow.remote_port;
    Packet segment;
    std::byte* bytes = tcp.context.push_header(segment, header.written_size(), Ip::headroom(flow));
    if (bytes == nullptr) return;
    header.write(bytes);
    finish_and_send(tcp, flow, segment, bytes);
}

std::uint32_t send_data(Tcb& tcb, Sequence from, std::uint32_t length, std::uint8_t flags) {
    Packet data;
    slice_queue(tcb, from, length, data);
    if (data.empty() && length != 0) {
        retry_soon(tcb);
        return 0;
    }
    length = u32(data.size());
    if (from + length == tcb.snd.end) flags = u8(flags | final_flags(tcb, length != 0));
    if (!send_from(tcb, from, flags, data)) return 0;
    const std::uint32_t used = length + ((flags & (flag::syn | flag::fin)) != 0 ? 1 : 0);
    if (from == tcb.snd.nxt) advance_sender(tcb, used);
    return used;
}

void output(Tcb& tcb) {
    Sender& snd = tcb.snd;
    if (PBUFKIT_SELDOM(tcb.state < State::established)) {
        if (snd.nxt == snd.una)
            send_control(tcb, tcb.state == State::syn_sent ? flag::syn : flag::syn | flag::ack);
    } else if (!PBUFKIT_SELDOM(tcb.paused)) {
        send_queued(tcb);
    }
    if (tcb.ack_now || has_window_news(tcb)) {
        send_ack(tcb, control_sequence(tcb));
    }
    if (tcb.ack_owed && !tcb.timers.is_running(Timer::delayed_ack))
        start_timer(tcb, Timer::delayed_ack, ack_delay);
    const bool waits_for_peer = snd.una != snd.max || (snd.queued != 0 && snd.wnd == 0);
    if (!waits_for_peer) {
        tcb.timers.stop(Timer::retransmit);
    } else if (!tcb.timers.is_running(Timer::retransmit)) {
        start_timer(tcb, Timer::retransmit, from_ticks(retransmission_timeout(tcb)));
    }
}

/// Repeats the last byte that the peer acknowledged, which any TCP answers with an ACK and its window.
/// Linux answers an empty probe only twice a second.
PBUFKIT_RARE void send_probe(Tcb& tcb) {
    Packet byte;
    std::byte* room = tcb.context.push_header(byte, 1, 0);
    if (room == nullptr) return;
    *room = tcb.snd.last_acked;
    send_from(tcb, tcb.snd.una - 1, flag::ack, byte);
}

void send_reset(Tcb& tcb) {
    send_empty(
        tcb.tcp, tcb.flow,
        {.sequence = control_sequence(tcb), .acknowledgment = tcb.rcv.nxt, .flags = flag::rst | flag::ack});
}

PBUFKIT_RARE void answer_with_reset(TcpContext& tcp, const Incoming& segment) {
    const TcpHeader& theirs = segment.header;
    const std::uint32_t controls = (theirs.has(flag::syn) ? 1U : 0U) + (theirs.has(flag::fin) ? 1U : 0U);
    const Sequence end = theirs.sequence + u32(segment.data.size()) + controls;
    send_empty(tcp, segment.flow,
               theirs.has(flag::ack) ? TcpHeader{.sequence = theirs.acknowledgment, .flags = flag::rst}
                                     : TcpHeader{.acknowledgment = end, .flags = flag::rst | flag::ack});
}

}  // namespace pbufkit::detail::tcp
