#include "tcp/tcp_internal.hpp"

namespace pbufkit::detail::tcp {
namespace {

constexpr Time relief_interval = 50ms;  // Each search visits every connection.
constexpr Time suspicious_silence = 200ms;
constexpr Time stalled_by_choice = 500ms;
constexpr Time stalled_by_loss = 5s;
constexpr Time forgotten_cookie_lifetime = 60s;

/// The matching connection that has the earliest `moment`.
Tcb* oldest(const TcpContext& tcp, Time TcpTimers::*moment, FunctionRef<bool(const Tcb&)> matches) {
    Tcb* found = nullptr;
    for (Tcb* tcb : tcp.table.all()) {
        if (tcb->busy || !matches(*tcb)) continue;
        if (found == nullptr || tcb->timers.*moment < found->timers.*moment) found = tcb;
    }
    return found;
}

bool is_silent(const Tcb& tcb) {
    return is_open(tcb) && !tcb.timers.urgent_probes && now(tcb) - tcb.timers.heard >= suspicious_silence;
}

/// Somebody does not read, or losses have gone on for far longer than chance explains.
bool is_stalled(const Tcb& tcb) {
    const bool by_choice = tcb.snd.wnd == 0 || tcb.snd.queued == 0;
    return now(tcb) - tcb.timers.progress >= (by_choice ? stalled_by_choice : stalled_by_loss);
}

/// Its handler hears of it from the timers, not in the middle of a call for another connection.
void evict(Tcb& victim) {
    victim.tcp.context.count(Eviction::stalled_connection);
    abort(victim, Error::evicted);
    victim.tcp.table.schedule(victim, now(victim));
}

bool is_time_for_relief(TcpContext& tcp) {
    if (!tcp.context.is_fair() || tcp.context.now < tcp.next_relief) return false;
    tcp.next_relief = tcp.context.now + relief_interval;
    return true;
}

}  // namespace

/// Peers that hold memory and do not answer are probed. A peer that lives is reset only as the last resort,
/// when its stalled queue leaves another connection with nothing at all (RFC 6429).
void relieve(Tcb& needy, Need need) {
    TcpContext& tcp = needy.tcp;
    if (!is_time_for_relief(tcp)) return;
    const auto owes_an_answer = [&](const Tcb& tcb) {
        return &tcb != &needy && tcb.timers.retries != 0 && is_silent(tcb);
    };
    while (Tcb* suspect = oldest(tcp, &TcpTimers::heard, owes_an_answer)) start_probing(*suspect);
    if (need == Need::more) return;

    Tcb* victim = oldest(tcp, &TcpTimers::progress, [&](const Tcb& tcb) {
        const bool holds = need == Need::any_send_room ? tcb.snd.queued != 0 : !tcb.rcv.unread.empty();
        return &tcb != &needy && holds && is_stalled(tcb);
    });
    if (victim != nullptr) evict(*victim);
}

bool recycle_time_wait(TcpContext& tcp) {
    Tcb* victim = oldest(tcp, &TcpTimers::heard, [](const Tcb& tcb) {
        return tcb.state == State::time_wait && tcb.handler == nullptr;
    });
    if (victim == nullptr) return false;
    set_state(*victim, State::closed);
    flush_and_reap(*victim);
    return true;
}

void make_way(TcpContext& tcp) {
    if (!tcp.table.full() || recycle_time_wait(tcp) || !tcp.context.is_fair()) return;
    Tcb* victim = oldest(tcp, &TcpTimers::heard, [](const Tcb& tcb) { return !tcb.known_to_handler; });
    if (victim == nullptr) return probe_longest_silent(tcp);
    tcp.context.report(Resource::tcp_pcb, Shortage::evicted);
    tcp.context.count(Eviction::half_open_pressure);
    tcp.cookies_until = tcp.context.now + forgotten_cookie_lifetime;
    terminate(*victim, Error::aborted);
    flush_and_reap(*victim);
}

void probe_longest_silent(TcpContext& tcp) {
    if (!is_time_for_relief(tcp)) return;
    // One that has ended stays only for bytes that its handler does not read, and has no peer to probe.
    Tcb* suspect = oldest(tcp, &TcpTimers::heard, [](const Tcb& tcb) {
        return tcb.state >= State::time_wait ? !tcb.rcv.unread.empty() && is_stalled(tcb) : is_silent(tcb);
    });
    if (suspect != nullptr) is_open(*suspect) ? start_probing(*suspect) : evict(*suspect);
}

}  // namespace pbufkit::detail::tcp
