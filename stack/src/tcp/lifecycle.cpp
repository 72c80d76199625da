#include "tcp/tcp_internal.hpp"

namespace pbufkit::detail::tcp {
namespace {

constexpr std::uint8_t max_probes = 8;       // With 5% loss each way, one live peer in 10^8 misses them all.
constexpr std::uint8_t max_syn_retries = 7;  // Three minutes, as RFC 9293 asks.
constexpr std::uint8_t max_syn_ack_retries = 4;
constexpr std::uint8_t max_retries = 12;
constexpr std::uint8_t max_backoff = 9;

Time next_deadline(const Tcb& tcb) {
    Time next = never;
    for (std::size_t i = 0; i < TcpTimers::count; ++i) {
        if (tcb.timers.is_running(static_cast<Timer>(i))) next = earliest(next, tcb.times.deadlines[i]);
    }
    return next;
}

void give_up(Tcb& tcb) {
    if (is_open(tcb)) {
        tcb.context.count(Eviction::silent_connection);
        send_reset(tcb);
    }
    terminate(tcb, Error::timed_out);
}

void on_retransmit_timer(Tcb& tcb) {
    const bool opening = tcb.state < State::established;
    const std::uint8_t opening_retries = tcb.state == State::syn_sent ? max_syn_retries : max_syn_ack_retries;
    if (tcb.timers.retries >= (opening ? opening_retries : max_retries)) return give_up(tcb);
    tcb.snd.nxt = tcb.snd.una;
    if (!opening && tcb.snd.wnd == 0 && tcb.snd.queued != 0) {
        tcb.rtt.is_timing = false;
        send_probe(tcb);
    } else {
        note_timeout(tcb);
    }
    ++tcb.timers.retries;
    if (tcb.rtt.backoff < max_backoff) ++tcb.rtt.backoff;
}

void on_lifetime_timer(Tcb& tcb) {
    TcpTimers& timers = tcb.timers;
    if (tcb.state == State::time_wait) return set_state(tcb, State::closed);
    const Time silence = now(tcb) - tcb.times.heard;  // The peer may have spoken since the timer started.
    const Time idle = tcb.tcp.config.keepalive_idle;
    if (timers.probes == 0 && !timers.urgent_probes && silence < idle)
        return start_users_timer(tcb, Timer::lifetime, idle - silence);
    if (timers.probes++ == max_probes) return give_up(tcb);
    send_probe(tcb);
    const std::uint32_t round_trip = retransmission_timeout(tcb) >> (tcb.rtt.backoff + 1);
    start_users_timer(tcb, Timer::lifetime,
                      timers.urgent_probes ? from_ticks(std::max(round_trip, to_ticks(100ms)))
                                           : tcb.tcp.config.keepalive_interval);
}

void on_timer(Tcb& tcb, Timer timer) {
    if (timer == Timer::delayed_ack) tcb.ack_now = true;
    if (timer == Timer::retransmit) on_retransmit_timer(tcb);
    if (timer == Timer::hurry) send_probe(tcb);
    if (timer == Timer::loss && has_sack) on_loss_timer(tcb);
    if (timer == Timer::retry) {
        tcb.paused = false;
        offer_room(tcb);
    }
    if (timer == Timer::lifetime) on_lifetime_timer(tcb);
    if (timer == Timer::wake && tcb.handler != nullptr) tcb.handler->on_wake(tcb);
}

void run_due_timers(Tcb& tcb) {
    for (std::size_t i = 0; i < TcpTimers::count; ++i) {
        const auto timer = static_cast<Timer>(i);
        if (!tcb.timers.is_running(timer) || tcb.times.deadlines[i] > now(tcb)) continue;
        tcb.timers.stop(timer);
        on_timer(tcb, timer);
    }
}

/// Data that was acknowledged stays readable after an orderly close, so the handler hears of that last.
PBUFKIT_RARE void tell_handler_if_over(Tcb& tcb) {
    if (tcb.handler == nullptr || !tcb.rcv.unread.empty()) return;
    TcpHandler* handler = std::exchange(tcb.handler, nullptr);
    tcb.timers.stop(Timer::wake);
    tcb.busy = true;
    if (tcb.known_to_handler) handler->on_closed(tcb, tcb.ending);
    tcb.busy = false;
}

}  // namespace

PBUFKIT_RARE void set_state(Tcb& tcb, State state) {
    TcpContext& tcp = tcb.tcp;
    TcpPolicy::note_state(tcb, state);
    tcb.state = state;
    if (state == State::established) tcp.table.hold(tcb, Holder::tcp_connection);
    if (state == State::time_wait) tcp.table.hold(tcb, Holder::tcp_time_wait);
    if (state < State::time_wait) return;
    tcb.timers.running = u8(tcb.timers.running & TcpTimers::bit(Timer::wake));
    tcb.ack_owed = false;
    if (state == State::time_wait) start_users_timer(tcb, Timer::lifetime, tcp.config.time_wait);
}

void note_heard(Tcb& tcb) {
    tcb.times.heard = now(tcb);
    if (tcb.timers.probes != 0 || tcb.timers.urgent_probes) restart_keepalive(tcb);
}

PBUFKIT_RARE void restart_keepalive(Tcb& tcb) {
    tcb.times.heard = now(tcb);
    tcb.timers.probes = 0;
    tcb.timers.urgent_probes = false;
    if (!is_open(tcb)) return;
    tcb.timers.stop(Timer::lifetime);
    if (TcpPolicy::keeps_alive(tcb)) start_users_timer(tcb, Timer::lifetime, tcb.tcp.config.keepalive_idle);
}

void start_probing(Tcb& tcb) {
    tcb.timers.urgent_probes = true;
    start_timer(tcb, Timer::lifetime, {});
    tcb.tcp.table.schedule(tcb, now(tcb));
}

PBUFKIT_RARE void retry_soon(Tcb& tcb) {
    if (!tcb.timers.is_running(Timer::retry)) start_timer(tcb, Timer::retry, TcpPolicy::retry_delay(tcb));
}

PBUFKIT_RARE void offer_room(Tcb& tcb) {
    if (is_open(tcb) && std::exchange(tcb.snd.blocked, false)) tcb.handler->on_writable(tcb);
}

PBUFKIT_RARE void terminate(Tcb& tcb, Error reason) {
    if (tcb.state < State::time_wait || !tcb.rcv.unread.empty()) tcb.ending = reason;
    set_state(tcb, State::closed);
    dequeue(tcb, tcb.snd.queued, false);
    clear_receive_queues(tcb);
    TcpPolicy::update_claim(tcb);
}

void abort(Tcb& tcb, Error reason) {
    const bool peer_knows_us = tcb.state != State::syn_sent && tcb.state < State::time_wait;
    if (peer_knows_us) send_reset(tcb);
    terminate(tcb, reason);
    start_timer(tcb, Timer::retry, {});
}

PBUFKIT_HOT_PATH void flush_and_reap(Tcb& tcb) {
    if (tcb.busy) return;
    if (tcb.state != State::closed) output(tcb);
    TcpPolicy::update_claim(tcb);
    if (PBUFKIT_SELDOM(tcb.state >= State::time_wait)) {
        tell_handler_if_over(tcb);
        if (tcb.state == State::closed && tcb.handler == nullptr) return tcb.tcp.table.remove(tcb);
    }
    // Most events only put deadlines off. Leaving the earlier key costs one idle wake-up, not a sift each
    // time.
    if (!tcb.timers.is_queued_late) return;
    tcb.timers.is_queued_late = false;
    tcb.tcp.table.schedule(tcb, earliest(tcb.times.queued_for, next_deadline(tcb)));
}

void run_timers(TcpContext& tcp) {
    while (tcp.table.next_deadline() <= tcp.context.now) {
        Tcb& tcb = tcp.table.next_due();
        const Time deadline = next_deadline(tcb);
        tcp.table.schedule(tcb, deadline > tcp.context.now ? deadline : never);
        if (deadline > tcp.context.now) continue;
        tcb.timers.is_queued_late = true;
        if (tcb.busy) continue;  // Its own event settles it.
        tcb.busy = true;
        run_due_timers(tcb);
        tcb.busy = false;
        flush_and_reap(tcb);
    }
}

void resume(TcpContext& tcp) {
    while (Tcb* tcb = tcp.context.ethernet.flush() ? TcpPolicy::next_on_link(tcp) : nullptr) {
        tcb->awaits_link = false;
        flush_and_reap(*tcb);
    }
}

void abort_all(TcpContext& tcp) {
    tcp.context.wake_by(tcp.context.now);
    for (Tcb* tcb : tcp.table.all()) {
        abort(*tcb, Error::aborted);
        tcb->times.queued_for = tcp.context.now;  // With every key the same, the queue is in order.
    }
}

void forget_all(TcpContext& tcp) {
    while (!tcp.table.all().empty()) {
        Tcb& tcb = *tcp.table.all().back();
        terminate(tcb, Error::aborted);
        tcp.table.remove(tcb);
    }
}

}  // namespace pbufkit::detail::tcp
