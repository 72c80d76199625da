// The fair policy's arithmetic.
//
// There is one rule, for send queues and for receive windows: a connection may have what the others do not
// claim, less an eighth of that, which it leaves so that they can grow. Alone it has everything; n busy
// connections settle at 7 / (7n + 1) each within a few round trips. Switches share their buffers like this
// (Choudhury and Hahne's dynamic thresholds).
//
// Send queues share the heap. Windows share the bytes that the pool and the heap can hold together, since
// unread data that the pool cannot keep moves to the heap. Of those a connection claims its queues and, while
// its peer is sending in earnest, the window that it has offered. Below its share there is a floor: a few
// bytes to send, and a window of one segment.
#include "policy/tcp_policy.hpp"

namespace pbufkit::detail {
namespace {

using wire::after;
using wire::ahead;

constexpr std::size_t headers_in_buffer = headroom::transport;
/// A block is freed only when all of it is read, so unread data goes into small ones. Each that the handler
/// has read makes room for its reply to the next.
constexpr std::size_t largest_unread_block = 512;

std::size_t share_of(std::size_t total, std::size_t others) {
    const std::size_t left = minus(total, others);
    return left - std::min(left / 8, others);
}

/// What a block costs the heap beyond its capacity, at most: header, descriptor and rounding.
std::size_t block_overhead(std::size_t alignment) {
    return align_up(12, alignment) + align_up(sizeof(Segment), alignment) + alignment;
}

/// The heap's budget without what is kept for the floors. Those take a third of it at most, and only an
/// eighth if more would leave no room for one full send buffer.
std::size_t shared_heap(std::size_t limit, std::size_t floors, std::size_t send_buffer) {
    return limit - least_of(floors, limit / 3, std::max(limit / 8, minus(limit, send_buffer)));
}

/// Unread data cannot be evicted, so it leaves room for a fragmented datagram. Of the default budget of 13
/// buffers, five eighths are 9: two full windows, with 4 left over for fragments.
std::size_t unread_limit(std::size_t buffers) { return (buffers * 5 + 7) / 8; }

/// The same for the pool as it is now, had a packet of `in_hand` buffers not been taken from it.
std::size_t unread_limit(const TcpContext& tcp, std::size_t in_hand) {
    const MemoryPolicy& policy = tcp.context.policy;
    return unread_limit(
        std::min<std::size_t>(policy.buffers_within_reach() + in_hand, policy.budget().limit().buffers));
}

/// The pool buffers that connections may still pin.
std::size_t unpinned_buffers(const TcpContext& tcp, std::size_t in_hand) {
    return minus(unread_limit(tcp, in_hand), tcp.account.pinned_buffers());
}

std::size_t heap_share(const TcpContext& tcp, std::size_t held) {
    return share_of(tcp.basis.shared_heap, tcp.context.policy.budget().used().heap_bytes - held);
}

/// The heap would round it up, to a few bytes more than a segment.
std::size_t rounded_block(const TcpContext& tcp, std::size_t size) {
    return std::max<std::size_t>(size & ~(tcp.context.store.heap().alignment() - 1),
                                 tcp.basis.guaranteed_bytes);
}

/// A block is freed only when all of it is acknowledged, and a peer acknowledges at once only every second
/// segment. So a small share is cut into two or four equal blocks, each of which leaves as one segment.
/// Four are only for a writer that its share holds back: for another they would be more segments for nothing.
PBUFKIT_RARE std::size_t block_size(const Tcb& tcb) {
    const std::size_t share = heap_share(tcb.tcp, tcb.account.send_heap_bytes());
    const std::size_t overhead = tcb.tcp.basis.block_overhead;
    const std::size_t blocks = tcb.snd.throttled && share > 2 * (tcb.snd.mss + overhead) ? 4 : 2;
    return rounded_block(tcb.tcp, std::min<std::size_t>(minus(share / blocks, overhead), tcb.snd.mss));
}

/// Windows count on three quarters of the heap. The rest goes to the blocks' overhead, and to the replies
/// that have to be queued before unread data can be freed.
std::size_t window_share(const TcpContext& tcp, std::size_t others) {
    const std::size_t in_pool = unread_limit(tcp, 0) * tcp.mss / tcp.basis.buffers_per_segment;
    return share_of(in_pool + tcp.basis.shared_heap / 16 * 12, others);
}

/// Pieces beyond a connection's first leave one for each connection that has none, and an eighth for
/// newcomers.
std::size_t spare_pieces(const TcpContext& tcp) {
    const std::size_t wanted = tcp.table.all().size() - tcp.account.senders() + tcp.config.segments / 8;
    return minus(tcp.pieces.available(), std::min(wanted, tcp.config.segments / 2));
}

/// Whether the next piece may be a connection's last, so that its block should be as large as it can.
bool lacks_pieces(const TcpContext& tcp) { return spare_pieces(tcp) < 2; }

/// Headers go in front of the data only while the heap is ample, as they then take it up until the ACK comes.
/// In a heap that is more than half full, blocks of two sizes would also leave holes that fit only the
/// smaller.
bool is_ample(const Tcb& tcb) {
    const TcpContext& tcp = tcb.tcp;
    const std::size_t used = tcp.context.policy.budget().used().heap_bytes;
    return used + tcb.snd.mss < tcp.basis.shared_heap / 2 &&
           heap_share(tcp, tcb.account.send_heap_bytes()) >= tcp.basis.ample_share && !lacks_pieces(tcp);
}

/// What a further block of the send queue could hold, if it took all that the connection may still have.
std::size_t send_allowance(const Tcb& tcb) {
    const TcpContext& tcp = tcb.tcp;
    if (tcb.snd.first != nullptr && spare_pieces(tcp) == 0) return 0;
    const std::size_t held = tcb.account.send_heap_bytes();
    const std::size_t floor = std::min<std::size_t>(tcp.basis.guaranteed_bytes + tcp.basis.block_overhead,
                                                    held + tcp.context.policy.budget().left().heap_bytes);
    return minus(std::max(heap_share(tcp, held), floor), held + tcp.basis.block_overhead);
}

/// A block is cut to the largest hole, as asking for more would fail although nothing needs to.
std::size_t cut_to_hole(const TcpContext& tcp, std::size_t capacity) {
    const HeapRef& heap = tcp.context.store.heap();
    const std::size_t in_hole = minus(heap.largest_hole(), align_up(sizeof(Segment), heap.alignment()));
    return std::min(capacity, in_hole & ~(heap.alignment() - 1));
}

PBUFKIT_RARE std::size_t scarce_block_allowance(const Tcb& tcb) {
    const std::size_t allowance = cut_to_hole(tcb.tcp, send_allowance(tcb));
    return lacks_pieces(tcb.tcp) ? allowance : std::min(allowance, block_size(tcb));
}

std::size_t scarce_window(const Tcb& tcb, std::size_t others, std::size_t unsent) {
    const TcpContext& tcp = tcb.tcp;
    const std::size_t unread = tcb.rcv.unread.size();
    const std::size_t window = minus(window_share(tcp, others), unread + unsent);
    if (window >= tcp.mss) return window - window % tcp.mss;
    // The floor lets a handler that waits for the rest of a message get it. One that waits to write has no
    // use for it.
    const bool has_floor =
        unread == 0 || (!tcb.snd.blocked && unpinned_buffers(tcp, 0) >= tcp.basis.buffers_per_segment);
    return std::max<std::size_t>(window, has_floor ? peer_send_unit(tcb) : 0);
}

std::size_t fair_window(const Tcb& tcb) {
    const TcpContext& tcp = tcb.tcp;
    const std::size_t others = tcp.account.claims() - tcb.account.claim();
    // While a writer waits, what it has yet to send counts against its window. So a peer cannot fill the
    // memory faster than it takes the replies.
    const std::size_t unsent = tcb.snd.blocked ? ahead(tcb.snd.nxt, tcb.snd.end) : 0;
    return others + unsent < tcp.basis.calm_claims ? tcp.config.window : scarce_window(tcb, others, unsent);
}

unsigned bit_of(Resource resource) { return 1U << static_cast<unsigned>(resource); }

/// What keeps a connection that is in use below its configured sizes.
unsigned throttles_of(const Tcb& tcb, bool has_shares) {
    if (!is_open(tcb)) return 0;
    const bool receives = has_shares && tcb.timers.is_running(Timer::quiet) && !tcb.rcv.closed;
    unsigned throttles = receives && fair_window(tcb) + tcb.rcv.unread.size() < tcb.tcp.config.window
                             ? bit_of(Resource::pbuf_pool)
                             : 0;
    if (tcb.snd.blocked && tcb.snd.throttled) {
        const std::size_t pieces =
            has_shares && tcb.snd.first != nullptr ? spare_pieces(tcb.tcp) : tcb.tcp.pieces.available();
        throttles |= bit_of(pieces == 0 ? Resource::tcp_seg : Resource::heap);
    }
    return throttles;
}

void report_throttles(Tcb& tcb, Observer& observer, bool has_shares) {
    const unsigned throttles = throttles_of(tcb, has_shares);
    const unsigned changed = throttles ^ std::exchange(tcb.throttles, u8(throttles));
    for (const Resource resource : {Resource::heap, Resource::pbuf_pool, Resource::tcp_seg}) {
        if ((changed & bit_of(resource)) != 0)
            observer.on_throttle(resource, (throttles & bit_of(resource)) != 0);
    }
}

}  // namespace

ShareBasis TcpPolicy::basis_for(const Context& context, std::size_t mss) {
    const TcpConfig& config = context.config.tcp;
    const Charge& limit = context.policy.budget().limit();
    const std::size_t guaranteed =
        std::clamp<std::size_t>(context.config.fair.guaranteed_bytes, 1, max_region_size);
    const std::size_t overhead = block_overhead(context.store.heap().alignment());
    // An ample share has room for the whole send buffer and one block more, with headers in front of each
    // block.
    const std::size_t blocks = std::max<std::size_t>(divide_up(config.send_buffer, mss), 4) + 1;
    const std::size_t ample_share = blocks * (mss + overhead + headers_in_buffer);
    const std::size_t shared =
        shared_heap(limit.heap_bytes, config.connections * (guaranteed + overhead), config.send_buffer);
    return {.guaranteed_bytes = u32(guaranteed),
            .block_overhead = u32(overhead),
            .shared_heap = u32(shared),
            .ample_share = u32(ample_share),
            .calm_heap = u32(shared < ample_share ? 0 : shared / 4),
            // A share is at least seven eighths of what is left.
            .calm_claims = u32(minus(shared / 8 * 5 + 1, config.window)),
            .buffers_per_segment = u32(divide_up(mss + headers_in_buffer, context.store.buffer_size()))};
}

std::uint16_t TcpPolicy::opening_window(const TcpContext& tcp) {
    if (!is_fair(tcp)) return tcp.config.window;
    // Connections that open together send together, so the other half-open ones count as if they had begun.
    const std::size_t claims = tcp.account.claims() + minus(tcp.account.half_open(), 1) * tcp.config.window;
    const std::size_t window = std::max<std::size_t>(window_share(tcp, claims), tcp.mss);
    return u16(std::min<std::size_t>(window, tcp.config.window));
}

std::uint16_t TcpPolicy::shared_window(const Tcb& tcb) {
    const Receiver& rcv = tcb.rcv;
    const std::size_t promised = ahead(rcv.nxt, rcv.edge);
    std::size_t window = minus(tcb.tcp.config.window, rcv.unread.size());
    if (is_fair(tcb)) window = std::min(window, fair_window(tcb));
    // The right edge never moves back, and while data waits it moves only in steps worth sending.
    const bool silly = !rcv.unread.empty() && window < promised + peer_send_unit(tcb);
    return u16(silly ? promised : std::max(window, promised));
}

std::size_t TcpPolicy::wished_capacity(const Tcb& tcb, std::size_t length) {
    const Sender& snd = tcb.snd;
    // Spare room doubles with the queue, so small writes are packed and at most half of the memory is idle.
    const std::uint32_t spare = std::max(snd.queued, tcb.tcp.basis.guaranteed_bytes);
    if (is_fair(tcb)) return std::max<std::size_t>(length, std::min<std::uint32_t>(spare, snd.mss));
    return snd.queued != 0 && !snd.no_delay ? snd.mss : length;  // lwIP's TCP_OVERSIZE.
}

/// Under the fair policy bytes that the peer has no window for are not taken, so a peer that stops reading
/// pins next to no heap.
std::size_t TcpPolicy::queue_limit(const Tcb& tcb) {
    const std::uint32_t usable = std::max<std::uint32_t>(tcb.snd.wnd, tcb.tcp.basis.guaranteed_bytes);
    return is_fair(tcb) && usable < tcb.tcp.config.send_buffer ? usable : tcb.tcp.config.send_buffer;
}

SendBlock TcpPolicy::send_block_allowance(const Tcb& tcb) {
    const TcpContext& tcp = tcb.tcp;
    if (!is_fair(tcp)) return {SIZE_MAX};
    if (!is_ample(tcb)) [[unlikely]] {
        return {scarce_block_allowance(tcb)};
    }
    return {rounded_block(tcp, tcb.snd.mss), least_headroom(tcb)};
}

std::uint32_t TcpPolicy::segment_size(const Tcb& tcb) {
    const Sender& snd = tcb.snd;
    if (!PBUFKIT_SELDOM(snd.throttled) || !is_fair(tcb)) return snd.mss;
    const std::size_t least = block_size(tcb) / 2;  // Blocks from small writes go together.
    for (const Piece* piece = snd.first; piece != nullptr; piece = piece->next) {
        const std::uint32_t to_its_end = ahead(snd.nxt, piece->end());
        if (to_its_end > least) return std::min<std::uint32_t>(to_its_end, snd.mss);
    }
    return snd.mss;
}

std::size_t TcpPolicy::room_in_new_blocks(const Tcb& tcb) {
    const TcpContext& tcp = tcb.tcp;
    if (!is_fair(tcp)) return tcp.pieces.available() * tcb.snd.mss;
    const std::size_t block = std::min<std::size_t>(scarce_block_allowance(tcb), tcb.snd.mss);
    if (tcp.pieces.available() == 0 || block == 0 || block < least_block(tcb)) return 0;
    const std::size_t headroom = is_ample(tcb) ? least_headroom(tcb) : 0;
    const std::size_t blocks =
        (send_allowance(tcb) + tcp.basis.block_overhead) / (block + tcp.basis.block_overhead + headroom);
    return std::max<std::size_t>(std::min(spare_pieces(tcp), blocks), 1) * block;
}

bool TcpPolicy::may_queue(const Tcb& tcb, const Charge& charge, std::size_t segments) {
    if (!is_fair(tcb)) return true;
    const TcpContext& tcp = tcb.tcp;
    if (charge.buffers > unpinned_buffers(tcp, charge.buffers)) return false;
    // A packet cannot be taken in part, so the first may exceed the share.
    if (tcb.snd.first == nullptr)
        return charge.heap_bytes <=
               minus(tcp.basis.shared_heap, tcp.context.policy.budget().used().heap_bytes);
    return segments <= spare_pieces(tcp) && charge.heap_bytes <= send_allowance(tcb);
}

bool TcpPolicy::could_ever_queue(const TcpContext& tcp, const Charge& charge) {
    const Charge& limit = tcp.context.policy.budget().limit();
    return !is_fair(tcp) ||
           (charge.buffers <= unread_limit(limit.buffers) && charge.descriptors <= limit.descriptors &&
            charge.heap_bytes <= tcp.basis.shared_heap);
}

bool TcpPolicy::may_keep_unread(const Tcb& tcb, const Charge& charge) {
    const TcpContext& tcp = tcb.tcp;
    const bool was_promised = !after(tcb.rcv.nxt, tcb.rcv.edge);
    // Data from a peer that reads will soon move on. Rather than take the heap that its reply needs, it may
    // borrow what is kept for fragments.
    const bool is_heap_short =
        tcp.context.policy.budget().used().heap_bytes + tcp.mss > tcp.basis.shared_heap / 2;
    if (was_promised && tcb.snd.wnd != 0 && is_heap_short) return true;
    const std::size_t left = unpinned_buffers(tcp, charge.buffers);
    const std::size_t held = tcb.account.unread().buffers;
    return charge.buffers <= left && (was_promised || held + charge.buffers <= (held + left + 1) / 2);
}

std::size_t TcpPolicy::unread_block_capacity(const Tcb& tcb, std::size_t length) {
    const TcpContext& tcp = tcb.tcp;
    if (after(tcb.rcv.nxt, tcb.rcv.edge)) return 0;
    const std::size_t room = minus(tcp.basis.shared_heap,
                                   tcp.context.policy.budget().used().heap_bytes + tcp.basis.block_overhead);
    return cut_to_hole(
        tcp, least_of(room, largest_unread_block, std::max<std::size_t>(length, tcp.basis.guaranteed_bytes)));
}

bool TcpPolicy::may_keep_out_of_order(const Tcb& tcb, const Charge& charge) {
    if (!is_fair(tcb)) return true;
    const TcpContext& tcp = tcb.tcp;
    return spare_pieces(tcp) != 0 && tcp.account.out_of_order_buffers() + charge.buffers <=
                                         (tcp.context.policy.budget().limit().buffers + 1) / 2;
}

void TcpPolicy::mark_active(Tcb& tcb) {
    // A little longer than the least retransmission timeout, so that one loss does not cost a connection its
    // claim.
    constexpr Time active_for = 250ms;
    if (is_fair(tcb)) start_timer(tcb, Timer::quiet, active_for);
}

void TcpPolicy::update_claim(Tcb& tcb) {
    TcpContext& tcp = tcb.tcp;
    Receiver& rcv = tcb.rcv;
    const std::size_t promised =
        tcb.timers.is_running(Timer::quiet) && !rcv.closed ? ahead(rcv.nxt, rcv.edge) : 0;
    // A segment that uses the window acknowledges what was sent before it, so the two need no room at once.
    const std::uint32_t claim =
        u32(rcv.unread.size() +
            std::max<std::size_t>(promised + ahead(tcb.snd.nxt, tcb.snd.end), tcb.snd.queued));
    tcp.account.claims_ += claim - std::exchange(tcb.account.claim_, claim);
    if (Observer* observer = tcp.context.store.observer(); is_watching(observer))
        report_throttles(tcb, *observer, is_fair(tcp));
}

}  // namespace pbufkit::detail
