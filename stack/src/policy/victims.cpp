#include "policy/tcp_policy.hpp"

namespace pbufkit::detail {
namespace {

/// A search visits every connection. At this rate it costs little even with thousands, and a peer that waits
/// for its result has it before its next retransmission.
constexpr Time search_interval = 50ms;
/// The least retransmission timeout. A peer that is in the middle of an exchange is not silent for longer.
constexpr Time suspicious_silence = 200ms;
/// Four timeouts in a row, from 200 ms up, take 3 s. At 5% loss each way that befalls one segment in 10,000.
constexpr Time stalled_by_loss = 5s;

/// The matching connection that has the earliest `moment`.
Tcb* oldest(const TcpContext& tcp, Time TcpTimes::*moment, bool (*matches)(const Tcb&),
            const Tcb* spared = nullptr) {
    Tcb* found = nullptr;
    for (Tcb* tcb : tcp.table.all()) {
        if (tcb->busy || tcb == spared || !matches(*tcb)) continue;
        if (found == nullptr || tcb->times.*moment < found->times.*moment) found = tcb;
    }
    return found;
}

bool is_silent(const Tcb& tcb) {
    return is_open(tcb) && !tcb.timers.urgent_probes && now(tcb) - tcb.times.heard >= suspicious_silence;
}

/// Somebody does not read, or losses have gone on for far longer than chance explains.
bool is_stalled(const Tcb& tcb) {
    const Time stall_time = tcb.context.config.fair.stall_time;
    const bool by_choice = tcb.snd.wnd == 0 || (tcb.snd.queued == 0 && !tcb.snd.starved);
    return now(tcb) - tcb.times.progress >= (by_choice ? stall_time : latest(stall_time, stalled_by_loss));
}

bool holds_unread(const Tcb& tcb) { return !tcb.rcv.unread.empty() && is_stalled(tcb); }

}  // namespace

bool TcpPolicy::begin_search(TcpContext& tcp) {
    if (!is_fair(tcp) || tcp.context.now < tcp.next_eviction) return false;
    tcp.next_eviction = tcp.context.now + search_interval;
    return true;
}

Tcb* TcpPolicy::unresponsive(const Tcb& needy) {
    return oldest(
        needy.tcp, &TcpTimes::heard, [](const Tcb& tcb) { return tcb.timers.retries != 0 && is_silent(tcb); },
        &needy);
}

/// A peer that lives is reset only as the last resort, when its stalled queue leaves another connection with
/// nothing at all (RFC 6429).
Tcb* TcpPolicy::stalled(const Tcb& needy, Need need) {
    if (need == Need::more) return nullptr;
    const auto holds_sent = [](const Tcb& tcb) { return tcb.snd.queued != 0 && is_stalled(tcb); };
    return oldest(needy.tcp, &TcpTimes::progress, need == Need::any_send_room ? holds_sent : holds_unread,
                  &needy);
}

Tcb* TcpPolicy::in_time_wait(const TcpContext& tcp) {
    return oldest(tcp, &TcpTimes::heard,
                  [](const Tcb& tcb) { return tcb.state == State::time_wait && tcb.handler == nullptr; });
}

Tcb* TcpPolicy::half_open(const TcpContext& tcp) {
    if (!is_fair(tcp)) return nullptr;
    return oldest(tcp, &TcpTimes::heard,
                  [](const Tcb& tcb) { return !tcb.known_to_handler && tcb.can_be_forgotten; });
}

Tcb* TcpPolicy::longest_silent(const TcpContext& tcp) {
    return oldest(tcp, &TcpTimes::heard, [](const Tcb& tcb) {
        return tcb.state >= State::time_wait ? holds_unread(tcb) : is_silent(tcb);
    });
}

Tcb* TcpPolicy::next_on_link(const TcpContext& tcp) {
    return oldest(tcp, &TcpTimes::data_sent, [](const Tcb& tcb) { return tcb.awaits_link; });
}

}  // namespace pbufkit::detail
