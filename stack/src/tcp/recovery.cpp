// Loss recovery with SACK (RFC 6675), for windows too small to give three duplicate ACKs. From RFC 8985 it
// takes the tail-loss probe, and the rule that a segment is lost once a later one has arrived and a quarter
// of a round trip has passed. It keeps no time for each segment: the order of sequence numbers stands in for
// the order of sending.
#include "tcp/tcp_internal.hpp"

namespace pbufkit::detail::tcp {
namespace {

/// Allows for a peer that is not scheduled at once. Linux adds the same.
constexpr Time probe_slack = 2ms;
/// For a peer that may be delaying its ACK. RFC 8985's 200 ms would come no sooner than the timeout; this is
/// twice the delay of Linux and of this stack.
constexpr Time delayed_ack_allowance = 80ms;

Sequence highest_reported(const Tcb& tcb) {
    const Scoreboard& board = tcb.scoreboard;
    return board.count == 0 ? tcb.snd.una : board.ranges[board.count - 1].end;
}

std::uint32_t reported_bytes(const Tcb& tcb) {
    return tcb.snd.max - tcb.snd.una - missing_between(tcb.scoreboard, tcb.snd.una, tcb.snd.max);
}

/// Not during one, nor after a timeout, when everything goes again anyway (RFC 6675, section 5.1).
bool may_start_recovery(const Tcb& tcb) { return !before(tcb.snd.una, tcb.congestion.recover); }

PBUFKIT_RARE void start_recovery(Tcb& tcb) {
    Scoreboard& board = tcb.scoreboard;
    note_loss(tcb);
    tcb.congestion.window = tcb.congestion.threshold;
    tcb.congestion.recovering = tcb.congestion.resend_first = true;
    board.resent_until = tcb.snd.una;
    board.lost_until = highest_reported(tcb);
    board.max_at_resend = tcb.snd.max;
    board.probing = false;
}

PBUFKIT_RARE void continue_recovery(Tcb& tcb, bool advanced) {
    Scoreboard& board = tcb.scoreboard;
    const Sequence highest = highest_reported(tcb);
    // What was resent has arrived, so what left before it and is still missing will not.
    const bool repair_arrived = advanced && !before(tcb.snd.una, board.resent_until);
    board.lost_until = wire::later_of(
        board.lost_until, repair_arrived ? wire::later_of(highest, tcb.congestion.recover) : highest);
    // Likewise, something that left after the last repair has overtaken it.
    if (after(highest, board.max_at_resend)) board.resent_until = tcb.snd.una;
    board.resent_until = wire::later_of(board.resent_until, tcb.snd.una);
}

/// RFC 8985, section 7.4. A probe that the peer got twice was needless; one that it got once has repaired a
/// loss.
void judge_probe(Tcb& tcb, const Incoming& segment, bool advanced) {
    Scoreboard& board = tcb.scoreboard;
    const SackOptions& sack = segment.sack;
    if (!board.probing || before(tcb.snd.una, board.probe_end)) return;
    const bool came_twice =
        sack.count != 0 ? sack.blocks[0].end == board.probe_end : !advanced && segment.data.empty();
    if (!board.probe_was_resent || came_twice) {
        board.probing = false;
    } else if (after(tcb.snd.una, board.probe_end)) {
        board.probing = false;
        tcb.congestion.window = tcb.congestion.threshold =
            std::max<std::uint32_t>(tcb.congestion.window / 2, 2U * tcb.snd.mss);
    }
}

/// New data if the peer has room for it, and otherwise the last segment again.
void send_loss_probe(Tcb& tcb) {
    Scoreboard& board = tcb.scoreboard;
    const Sender& snd = tcb.snd;
    const std::uint32_t fresh = std::min<std::uint32_t>(ahead(snd.max, snd.end), snd.mss);
    board.probe_was_resent =
        fresh == 0 || snd.max - snd.una + fresh > snd.wnd || send_data(tcb, snd.nxt, fresh) == 0;
    if (board.probe_was_resent) {
        const std::uint32_t sent = std::min(snd.max - snd.una, snd.queued);
        const std::uint32_t length = std::min<std::uint32_t>(sent, snd.mss);
        tcb.rtt.is_timing = false;
        send_data(tcb, snd.una + sent - length, length);
    }
    board.probing = true;
    board.probe_end = snd.max;
    tcb.timers.stop(Timer::retransmit);  // Output starts it again.
}

/// With a small window nothing follows a repair that could show it to be lost. So it gets one probe too.
void repeat_repair(Tcb& tcb) {
    Scoreboard& board = tcb.scoreboard;
    board.resent_until = tcb.snd.una;
    board.lost_until = wire::later_of(board.lost_until, tcb.congestion.recover);
    board.probing = tcb.congestion.resend_first = true;
    board.probe_was_resent = false;  // The window has been halved already.
    board.probe_end = tcb.snd.una + 1;
}

}  // namespace

void detect_losses(Tcb& tcb, const Incoming& segment, bool advanced) {
    Congestion& congestion = tcb.congestion;
    const bool had_holes = tcb.scoreboard.count != 0;
    const bool has_news = (had_holes || segment.sack.count != 0) && update_scoreboard(tcb, segment.sack);
    judge_probe(tcb, segment, advanced);
    if (congestion.recovering) {
        continue_recovery(tcb, advanced);
    } else if (has_news && may_start_recovery(tcb)) {
        if (++congestion.duplicate_acks >= 3 || reported_bytes(tcb) > 2U * tcb.snd.mss) start_recovery(tcb);
    }
    if (has_news && !had_holes) tcb.timers.stop(Timer::loss);
    if (advanced || has_news) set_loss_timer(tcb);
}

std::uint32_t left_network(const Tcb& tcb) {
    const Scoreboard& board = tcb.scoreboard;
    if (tcb.snd.nxt != tcb.snd.max) return 0;
    return reported_bytes(tcb) +
           (tcb.congestion.recovering ? missing_between(board, board.resent_until, board.lost_until) : 0);
}

void resend_lost(Tcb& tcb) {
    Scoreboard& board = tcb.scoreboard;
    const Sender& snd = tcb.snd;
    for (bool is_first = std::exchange(tcb.congestion.resend_first, false); tcb.congestion.recovering;
         is_first = false) {
        Sequence until = board.lost_until;
        for (const SequenceRange range : std::span(board.ranges).first(board.count)) {
            if (!after(range.begin, board.resent_until)) {
                board.resent_until = wire::later_of(board.resent_until, range.end);
            } else if (before(range.begin, until)) {
                until = range.begin;
            }
        }
        const Sequence from = board.resent_until;
        const std::uint32_t length =
            least_of(ahead(from, until), ahead(from, snd.end), std::uint32_t{snd.mss});
        const std::uint32_t pipe = snd.max - snd.una - left_network(tcb);
        if (!before(from, until) || (!is_first && pipe + length > tcb.congestion.window)) return;
        const std::uint32_t sent = send_data(tcb, from, length);
        if (sent == 0) return;
        board.resent_until += sent;
        board.max_at_resend = snd.max;
        tcb.rtt.is_timing = false;
    }
}

void set_loss_timer(Tcb& tcb) {
    const Sender& snd = tcb.snd;
    const bool recovering = tcb.congestion.recovering;
    if (tcb.scoreboard.count != 0 && may_start_recovery(tcb)) {
        const Time wait = from_ticks(tcb.rtt.smoothed / 4);
        const Time& deadline = tcb.times.deadlines[static_cast<std::size_t>(Timer::loss)];
        if (!tcb.timers.is_running(Timer::loss) || now(tcb) + wait < deadline)
            start_timer(tcb, Timer::loss, wait);
    } else if (snd.una != snd.max && !tcb.scoreboard.probing && tcb.rtt.smoothed != 0 &&
               (recovering || may_start_recovery(tcb))) {
        const bool may_be_delayed =
            snd.max - snd.una <= snd.mss && !tcb.timers.is_running(Timer::hurry) && !recovering;
        start_timer(
            tcb, Timer::loss,
            2 * from_ticks(tcb.rtt.smoothed) + (may_be_delayed ? delayed_ack_allowance : probe_slack));
    } else {
        tcb.timers.stop(Timer::loss);
    }
}

void on_loss_timer(Tcb& tcb) {
    if (tcb.snd.wnd == 0) return;
    if (tcb.congestion.recovering) return repeat_repair(tcb);
    if (!may_start_recovery(tcb)) return;
    tcb.scoreboard.count != 0 ? start_recovery(tcb) : send_loss_probe(tcb);
    set_loss_timer(tcb);
}

}  // namespace pbufkit::detail::tcp
