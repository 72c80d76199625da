// The fair policy's arithmetic.
//
// Send queues share the heap's budget. A part of it is kept back, so that every connection can always queue
// `guaranteed_bytes`. Of the rest each gets an equal share, and never more than half of what the others have
// left. Unread data shares a part of the pool's budget in the same way.
#include "policy/tcp_policy.hpp"

namespace pbufkit::detail {
namespace {

using wire::after;
using wire::ahead;

constexpr std::size_t guaranteed_bytes = TcpPolicy::guaranteed_bytes;
constexpr std::size_t headers_in_buffer = headroom::transport;

std::size_t minus(std::size_t a, std::size_t b) { return a > b ? a - b : 0; }

/// What a block costs the heap beyond its capacity, at most: header, descriptor and rounding.
std::size_t block_overhead(const TcpContext& tcp) {
    const std::size_t alignment = tcp.context.store.heap().alignment();
    return align_up(12, alignment) + align_up(sizeof(Segment), alignment) + alignment;
}

std::size_t heap_reserve(const TcpContext& tcp) {
    return std::min<std::size_t>(tcp.context.policy.budget().limit().heap_bytes / 3,
                                 tcp.config.connections * (guaranteed_bytes + block_overhead(tcp)));
}

/// One share is left for a newcomer.
std::size_t share_of(const TcpContext& tcp, std::size_t total) {
    return total / (std::max(tcp.active, std::uint32_t{1}) + 1);
}

/// The heap bytes that a connection which holds `held` could have without touching the reserve.
std::size_t heap_within_reach(const TcpContext& tcp, std::size_t held) {
    return minus(held + tcp.context.policy.budget().left().heap_bytes, heap_reserve(tcp));
}

std::size_t heap_share(const TcpContext& tcp, std::size_t held) {
    return std::min(share_of(tcp, tcp.context.policy.budget().limit().heap_bytes - heap_reserve(tcp)),
                    heap_within_reach(tcp, held) / 2);
}

/// Unread data cannot be evicted, so it leaves room for a fragmented datagram. Of the default budget of 13
/// buffers, five eighths are 9: two full windows, with 4 left over for fragments.
std::size_t unread_limit(const TcpContext& tcp) {
    return divide_up(tcp.context.policy.budget().limit().buffers * std::size_t{5}, 8);
}

std::size_t unread_share(const TcpContext& tcp) { return share_of(tcp, unread_limit(tcp)); }

/// The bytes that a connection may be promised room for in `wanted` more pool buffers.
std::size_t room_in_pool(const TcpContext& tcp, std::size_t wanted) {
    const std::size_t buffers = std::min(wanted, minus(unread_limit(tcp), tcp.pinned_buffers));
    const std::size_t per_segment = divide_up(tcp.mss + headers_in_buffer, tcp.context.store.buffer_size());
    return buffers / per_segment * tcp.mss;
}

/// The bytes that a handler which reads at once can be expected to take: what it could queue in reply.
std::size_t room_in_passing(const TcpContext& tcp, std::size_t held) {
    const std::size_t share = heap_share(tcp, held);
    return std::max(guaranteed_bytes, minus(share, divide_up(share, tcp.mss) * block_overhead(tcp)));
}

/// Pieces beyond a connection's first leave some for the first pieces of others.
std::size_t spare_pieces(const TcpContext& tcp) {
    return minus(tcp.pieces.available(), std::min(tcp.config.segments / 2, tcp.config.connections));
}

std::size_t fair_window(const Tcb& tcb) {
    const Receiver& rcv = tcb.rcv;
    // A handler that leaves bytes although it could write is waiting for more, so it may go beyond its share.
    const bool awaits_more = !rcv.unread.empty() && !tcb.snd.blocked && tcb.timers.wake == never;
    const std::size_t share = minus(unread_share(tcb.tcp), rcv.charge.buffers);
    const std::size_t kept = room_in_pool(tcb.tcp, awaits_more ? SIZE_MAX : share) + rcv.unread.tailroom();
    if (!rcv.unread.empty()) return kept;
    const std::size_t passing =
        minus(room_in_passing(tcb.tcp, tcb.snd.heap_bytes), ahead(tcb.snd.nxt, tcb.snd.end));
    return std::max({kept, std::min<std::size_t>(passing, tcb.snd.wnd), std::size_t{peer_send_unit(tcb)}});
}

}  // namespace

std::uint16_t TcpPolicy::opening_window(const TcpContext& tcp) {
    if (!is_fair(tcp)) return tcp.config.window;
    return u16(std::min<std::size_t>(
        tcp.config.window, std::max(room_in_pool(tcp, unread_share(tcp)), room_in_passing(tcp, 0))));
}

std::uint16_t TcpPolicy::window_to_offer(const Tcb& tcb) {
    const Receiver& rcv = tcb.rcv;
    const std::size_t promised = ahead(rcv.nxt, rcv.edge);
    std::size_t window = minus(tcb.tcp.config.window, rcv.unread.size());
    if (is_fair(tcb.tcp)) window = std::min(window, fair_window(tcb));
    // The right edge never moves back, and while data waits it moves only in steps worth sending.
    const bool silly = !rcv.unread.empty() && window < promised + peer_send_unit(tcb);
    return u16(silly ? promised : std::max(window, promised));
}

std::size_t TcpPolicy::wished_capacity(const Tcb& tcb, std::size_t length) {
    const Sender& snd = tcb.snd;
    // Spare room doubles with the queue, so small writes are packed and at most half of the memory is idle.
    if (is_fair(tcb.tcp)) {
        return std::max(length,
                        std::min<std::size_t>(std::max<std::size_t>(snd.queued, guaranteed_bytes), snd.mss));
    }
    return snd.queued != 0 && !snd.no_delay ? snd.mss : length;  // lwIP's TCP_OVERSIZE.
}

/// Under the fair policy bytes that the peer has no window for are not taken, so a peer that stops reading
/// pins next to no heap.
std::size_t TcpPolicy::queue_limit(const Tcb& tcb) {
    const std::size_t limit = tcb.tcp.config.send_buffer;
    return is_fair(tcb.tcp) ? std::min(limit, std::max<std::size_t>(tcb.snd.wnd, guaranteed_bytes)) : limit;
}

std::size_t TcpPolicy::send_block_allowance(const Tcb& tcb) {
    if (!is_fair(tcb.tcp)) return SIZE_MAX;
    const TcpContext& tcp = tcb.tcp;
    if (tcb.snd.first != nullptr && spare_pieces(tcp) == 0) return 0;
    const std::size_t held = tcb.snd.heap_bytes;
    const std::size_t overhead = block_overhead(tcp);
    const std::size_t allowance =
        std::max({heap_share(tcp, held),
                  std::min<std::size_t>(peer_send_unit(tcb) + overhead, heap_within_reach(tcp, held)),
                  std::min<std::size_t>(guaranteed_bytes + overhead,
                                        held + tcp.context.policy.budget().left().heap_bytes)});
    return minus(allowance, held + overhead);
}

std::size_t TcpPolicy::room_in_new_blocks(const Tcb& tcb) {
    const TcpContext& tcp = tcb.tcp;
    const std::size_t mss = tcb.snd.mss;
    if (!is_fair(tcp)) return tcp.pieces.available() * mss;
    const std::size_t allowance = tcp.pieces.available() != 0 ? send_block_allowance(tcb) : 0;
    if (allowance < mss) return allowance < tcb.snd.queued / 4 ? 0 : allowance;
    const std::size_t blocks = (allowance + block_overhead(tcp)) / (mss + block_overhead(tcp));
    return std::clamp<std::size_t>(spare_pieces(tcp), 1, blocks) * mss;
}

bool TcpPolicy::may_queue(const Tcb& tcb, const Charge& charge, std::size_t segments) {
    if (!is_fair(tcb.tcp)) return true;
    const TcpContext& tcp = tcb.tcp;
    if (charge.buffers > minus(unread_limit(tcp), tcp.pinned_buffers)) return false;
    // A packet cannot be taken in part, so the first may exceed the share.
    if (tcb.snd.first == nullptr) return charge.heap_bytes <= heap_within_reach(tcp, 0);
    return segments <= spare_pieces(tcp) && charge.heap_bytes <= send_block_allowance(tcb);
}

bool TcpPolicy::could_ever_queue(const TcpContext& tcp, const Charge& charge) {
    const Charge& limit = tcp.context.policy.budget().limit();
    return !is_fair(tcp) || (charge.buffers <= unread_limit(tcp) && charge.descriptors <= limit.descriptors &&
                             charge.heap_bytes <= limit.heap_bytes - heap_reserve(tcp));
}

bool TcpPolicy::may_keep_unread(const Tcb& tcb, const Charge& charge) {
    const std::size_t left = minus(unread_limit(tcb.tcp), tcb.tcp.pinned_buffers);
    const std::size_t held = tcb.rcv.charge.buffers;
    const bool was_promised = !after(tcb.rcv.nxt, tcb.rcv.edge);
    return charge.buffers <= left && (was_promised || held + charge.buffers <= (held + left + 1) / 2);
}

bool TcpPolicy::may_keep_out_of_order(const Tcb& tcb, const Charge& charge) {
    if (!is_fair(tcb.tcp)) return true;
    const TcpContext& tcp = tcb.tcp;
    return spare_pieces(tcp) != 0 &&
           tcp.out_of_order_buffers + charge.buffers <= tcp.context.policy.budget().limit().buffers / 2;
}

void TcpPolicy::mark_active(Tcb& tcb) {
    // Longer than a timeout and its first repeat, so that a loss does not cost a connection its share.
    constexpr Time active_for = 2s;
    if (!is_fair(tcb.tcp)) return;
    if (tcb.timers.quiet == never) ++tcb.tcp.active;
    tcb.timers.quiet = now(tcb) + active_for;
}

}  // namespace pbufkit::detail
