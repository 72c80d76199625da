#include "tcp/tcp_internal.hpp"

namespace pbufkit::detail::tcp {
namespace {

/// Its handler hears of it from the timers, not in the middle of a call for another connection.
void evict(Tcb& victim) {
    victim.tcp.context.count(Eviction::stalled_connection);
    abort(victim, Error::evicted);
    victim.tcp.table.schedule(victim, now(victim));
}

}  // namespace

PBUFKIT_RARE void find_memory(Tcb& needy, Need need) {
    if (!TcpPolicy::begin_search(needy.tcp)) return;
    while (Tcb* suspect = TcpPolicy::unresponsive(needy)) start_probing(*suspect);
    if (Tcb* victim = TcpPolicy::stalled(needy, need)) evict(*victim);
}

bool recycle_time_wait(TcpContext& tcp) {
    Tcb* victim = TcpPolicy::in_time_wait(tcp);
    if (victim == nullptr) return false;
    set_state(*victim, State::closed);
    flush_and_reap(*victim);
    return true;
}

void free_table_entry(TcpContext& tcp) {
    if (!tcp.table.full() || recycle_time_wait(tcp)) return;
    Tcb* victim = TcpPolicy::half_open(tcp);
    if (victim == nullptr) return probe_longest_silent(tcp);
    tcp.context.policy.report(Resource::tcp_pcb, Shortage::evicted);
    tcp.context.count(Eviction::half_open_pressure);
    expect_cookies(tcp);  // Its initial sequence number is one.
    terminate(*victim, Error::aborted);
    flush_and_reap(*victim);
}

void probe_longest_silent(TcpContext& tcp) {
    Tcb* suspect = TcpPolicy::begin_search(tcp) ? TcpPolicy::longest_silent(tcp) : nullptr;
    if (suspect != nullptr) is_open(*suspect) ? start_probing(*suspect) : evict(*suspect);
}

}  // namespace pbufkit::detail::tcp
