#include "tcp/tcp_internal.hpp"

namespace pbufkit::detail::tcp {
namespace {

constexpr std::uint32_t timeout_after_lost_syn = to_ticks(3s);  // RFC 6298, section 5.7
constexpr std::uint32_t longest_timeout = to_ticks(60s);
/// RFC 6298 asks for a floor of a second. Like most stacks we use 200 ms, which still outlasts a delayed ACK.
constexpr std::uint32_t least_margin = to_ticks(200ms);
constexpr std::uint8_t duplicates_for_loss = 3;
constexpr std::uint32_t largest_window = UINT16_MAX;

void sample_round_trip(Tcb& tcb, Sequence acknowledged) {
    RoundTrip& rtt = tcb.rtt;
    if (!rtt.is_timing || before(acknowledged, rtt.timed_until)) return;
    const std::uint32_t sample = std::min(to_ticks(now(tcb)) - rtt.timed_at, longest_timeout) + 1;
    rtt.is_timing = false;
    rtt.backoff = 0;
    if (PBUFKIT_SELDOM(rtt.smoothed == 0)) {
        rtt.least = rtt.smoothed = sample;
        rtt.variation = sample / 2;
    } else {
        const std::uint32_t error = sample > rtt.smoothed ? sample - rtt.smoothed : rtt.smoothed - sample;
        rtt.least = std::min(rtt.least, sample);
        rtt.variation = (3 * rtt.variation + error) / 4;
        rtt.smoothed = (7 * rtt.smoothed + sample) / 8;
    }
    rtt.timeout = rtt.smoothed + std::max(least_margin, 4 * rtt.variation);
}

/// RFC 5681, section 3.1.
std::uint32_t initial_window(std::uint32_t mss) { return mss * (mss > 2190 ? 2 : mss > 1095 ? 3 : 4); }

PBUFKIT_RARE void on_duplicate_ack(Tcb& tcb) {
    Congestion& congestion = tcb.congestion;
    if (congestion.recovering) {
        congestion.window = std::min(congestion.window + tcb.snd.mss, largest_window);
    } else if (congestion.duplicate_acks < duplicates_for_loss &&
               ++congestion.duplicate_acks == duplicates_for_loss &&
               !before(tcb.snd.una, congestion.recover)) {
        note_loss(tcb);
        congestion.window = congestion.threshold + duplicates_for_loss * std::uint32_t{tcb.snd.mss};
        congestion.recovering = congestion.resend_first = true;
    }
}

void open_congestion_window(Tcb& tcb, std::uint32_t acked) {
    Congestion& congestion = tcb.congestion;
    const std::uint32_t mss = tcb.snd.mss;
    congestion.duplicate_acks = 0;
    std::uint32_t window = congestion.window;
    const bool is_partial = before(tcb.snd.una, congestion.recover);
    if (!is_partial) congestion.recover = tcb.snd.una;  // Left behind for 2 GB, it would seem to lie ahead.
    if (!PBUFKIT_SELDOM(congestion.recovering)) {
        window += window < congestion.threshold ? std::min(acked, mss)
                                                : std::max(mss * mss / window, std::uint32_t{1});
    } else if (!is_partial) {
        congestion.recovering = false;
        window = congestion.threshold;
    } else if (!uses_sack(tcb)) {  // The next hole.
        window = window - std::min(window, acked) + mss;
        congestion.resend_first = true;
    }
    congestion.window = std::min(window, largest_window);
}

PBUFKIT_RARE void on_fin_acknowledged(Tcb& tcb) {
    const State next = tcb.state == State::closing ? State::time_wait : State::closed;
    set_state(tcb, tcb.state == State::fin_wait_1 ? State::fin_wait_2 : next);
}

void on_new_ack(Tcb& tcb, Sequence acknowledged, bool has_data) {
    Sender& snd = tcb.snd;
    const std::uint32_t acked = acknowledged - snd.una;
    sample_round_trip(tcb, acknowledged);
    dequeue(tcb, std::min(acked, snd.queued), has_data && TcpPolicy::keeps_spare_block(tcb));
    snd.una = acknowledged;
    snd.nxt = wire::later_of(snd.nxt, acknowledged);
    open_congestion_window(tcb, acked);
    tcb.timers.stop(Timer::retransmit);  // Output starts them again if anything is left.
    tcb.timers.stop(Timer::hurry);
    tcb.timers.retries = 0;
    tcb.times.progress = now(tcb);
    if (PBUFKIT_SELDOM(snd.closed) && acknowledged == snd.end + 1) on_fin_acknowledged(tcb);
}

void update_send_window(Tcb& tcb, const TcpHeader& header) {
    Sender& snd = tcb.snd;
    snd.wl1 = header.sequence;
    if (PBUFKIT_SELDOM(header.window == 0))
        tcb.timers.retries = 0;  // A peer that answers may keep it shut (RFC 9293).
    if (header.window == snd.wnd) return;
    if (snd.wnd == 0) {  // Probing is over, and what the shut window cut off goes again.
        tcb.timers.stop(Timer::retransmit);
        tcb.rtt.backoff = 0;
    }
    snd.wnd = header.window;
    snd.max_wnd = std::max(snd.max_wnd, header.window);
}

}  // namespace

void start_congestion_control(Tcb& tcb) {
    const bool syn_was_lost = tcb.timers.retries != 0;
    if (syn_was_lost) tcb.rtt.timeout = timeout_after_lost_syn;
    tcb.rtt.backoff = 0;
    tcb.congestion.window = syn_was_lost ? tcb.snd.mss : initial_window(tcb.snd.mss);
    sample_round_trip(tcb, tcb.snd.max);
}

/// RFC 5681, section 4.1: what the path took before a pause says nothing of what it takes now.
void restart_if_idle(Tcb& tcb) {
    Congestion& congestion = tcb.congestion;
    const Time pause = now(tcb) - tcb.times.data_sent;
    if (pause <= from_ticks(least_margin) || pause <= from_ticks(retransmission_timeout(tcb))) return;
    congestion.window = std::min(congestion.window, initial_window(tcb.snd.mss));
}

void process_ack(Tcb& tcb, const Incoming& segment) {
    const TcpHeader& header = segment.header;
    Sender& snd = tcb.snd;
    if (before(header.acknowledgment, snd.una)) return;
    const bool is_new = header.acknowledgment != snd.una;
    const bool widened = header.window > snd.wnd;
    const std::uint32_t bytes = std::min(header.acknowledgment - snd.una, snd.queued);
    if (is_new) {
        on_new_ack(tcb, header.acknowledgment, !segment.data.empty());
    } else if (!uses_sack(tcb) && snd.una != snd.max && segment.data.empty() && !header.has(flag::fin) &&
               header.window == snd.wnd && snd.wnd != 0) {
        on_duplicate_ack(tcb);
    }
    if (uses_sack(tcb)) detect_losses(tcb, segment, is_new);
    // A segment that repeats data is older than `wl1`, yet if it opens the window that can only be news.
    if (is_new || widened || !before(header.sequence, snd.wl1)) update_send_window(tcb, header);
    if (bytes != 0) tcb.handler->on_acknowledged(tcb, bytes);
    if (PBUFKIT_SELDOM(snd.blocked) && (is_new || widened)) offer_room(tcb);
}

void note_loss(Tcb& tcb) {
    tcb.congestion.threshold = std::max<std::uint32_t>((tcb.snd.max - tcb.snd.una) / 2, 2U * tcb.snd.mss);
    tcb.congestion.recover = tcb.snd.max;
    tcb.rtt.is_timing = false;  // Karn's rule.
}

void note_timeout(Tcb& tcb) {
    if (tcb.timers.retries == 0) note_loss(tcb);
    tcb.rtt.is_timing = false;
    tcb.congestion.window = tcb.snd.mss;
    tcb.congestion.duplicate_acks = 0;
    tcb.congestion.recovering = false;
    if (has_sack)
        tcb.scoreboard = {};  // The peer may have thrown away what it reported (RFC 2018, section 8).
}

std::uint32_t retransmission_timeout(const Tcb& tcb) {
    const RoundTrip& rtt = tcb.rtt;
    return rtt.timeout > longest_timeout >> rtt.backoff ? longest_timeout : rtt.timeout << rtt.backoff;
}

}  // namespace pbufkit::detail::tcp
