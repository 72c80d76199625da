#include "tcp/tcp_internal.hpp"

namespace pbufkit::detail::tcp {
namespace {

/// Brings the charge into line with `unread`, which has shrunk or been found room for.
void recharge(Tcb& tcb) {
    if (tcb.rcv.unread.empty()) tcb.rcv.unread.reset();
    TcpPolicy::note_unread(tcb);
}

/// Puts an empty block of the heap behind the unread data, if the policy allows one.
void add_unread_block(Tcb& tcb, std::size_t length) {
    const std::size_t capacity = TcpPolicy::unread_block_capacity(tcb, length);
    if (capacity == 0) return;
    if (Result<Packet> block = tcb.context.store.allocate_heap(capacity, 0, Holder::tcp_unread)) {
        PacketAccess::clear(*block);
        block->hold(Holder::tcp_unread, tcb.flow);
        join(tcb.rcv.unread, std::move(*block));
    }
}

/// Keeps as much of `fresh` as the policy allows, and says how many bytes that left over. It is packed behind
/// older data if it fits there, so that a run of small segments pins one buffer and not one each. Otherwise
/// it stays in its pool buffers or, failing that, moves to the heap.
PBUFKIT_SIDE_PATH std::size_t keep_unread(Tcb& tcb, Packet&& fresh) {
    Packet& unread = tcb.rcv.unread;
    MemoryPolicy& policy = tcb.context.policy;
    const Charge charge = fresh.charge();
    std::size_t left = fresh.size();
    if (left > unread.tailroom() && TcpPolicy::may_keep_unread(tcb, charge) &&
        policy.make_room(charge, Holder::tcp_unread)) {
        join(unread, std::move(fresh));
        recharge(tcb);
        return 0;
    }
    while (left != 0) {
        if (unread.tailroom() == 0) add_unread_block(tcb, left);
        const std::size_t part = std::min(left, unread.tailroom());
        if (part == 0) {
            policy.report_over_budget(charge);
            break;
        }
        PBUFKIT_VERIFY(fresh.copy_out(fresh.size() - left, *unread.extend(part)),
                       "both have that many bytes");
        left -= part;
        recharge(tcb);
    }
    return left;
}

/// The handler sees new bytes before they are paid for, so one that reads at once needs no budget at all.
/// What it leaves and the budget refuses has not been acknowledged yet, and can still be taken back.
Verdict deliver(Tcb& tcb, Packet&& data) {
    Receiver& rcv = tcb.rcv;
    const std::size_t size = data.size();
    const bool was_empty = rcv.unread.empty();
    data.hold(Holder::tcp_unread, tcb.flow);
    if (was_empty) {
        if (tcb.snd.queued == 0) tcb.times.progress = now(tcb);
        rcv.unread = std::move(data);
    } else {
        join(rcv.unread, std::move(data));
    }
    rcv.nxt += u32(size);
    rcv.delivering = true;
    tcb.handler->on_readable(tcb);
    rcv.delivering = false;
    if (rcv.unread.empty() || !TcpPolicy::packs_unread(tcb)) {
        (was_empty && rcv.unread.empty()) ? rcv.unread.reset() : recharge(tcb);
        return Verdict::handled;
    }

    Packet fresh = *rcv.unread.split(rcv.unread.size() - std::min(size, rcv.unread.size()));
    recharge(tcb);
    const std::size_t refused = keep_unread(tcb, std::move(fresh));
    if (refused == 0) return Verdict::handled;
    rcv.nxt -= u32(refused);
    rcv.edge = rcv.nxt;  // A peer that kept to the old window would only be refused again, and back off.
    tcb.ack_now = true;
    const bool holds_nothing = rcv.unread.empty() && tcb.snd.queued == 0 && !tcb.snd.blocked;
    find_memory(tcb, holds_nothing && refused == size ? Need::any_receive_room : Need::more);
    return Verdict::no_memory;
}

void free_out_of_order(Tcb& tcb, Piece*& link) {
    TcpPolicy::note_out_of_order_taken(tcb.tcp, *link);
    free_piece(link, tcb.tcp.pieces, tcb.context.policy);
}

/// Pieces never overlap: the new one is cut to the gap in which it starts.
PBUFKIT_RARE PBUFKIT_SIDE_PATH Verdict keep_out_of_order(Tcb& tcb, Sequence position, Packet&& data) {
    TcpContext& tcp = tcb.tcp;
    if (has_sack) tcb.rcv.latest = position;
    Piece** link = &tcb.rcv.out_of_order;
    for (; *link != nullptr && !after((*link)->position, position); link = &(*link)->next) {
        const std::uint32_t known = ahead(position, (*link)->end());
        if (known >= data.size()) return Verdict::handled;
        drop_first(data, known);
        position += known;
    }
    if (*link != nullptr) keep_first(data, (*link)->position - position);

    // Even a part tells the peer, by SACK, that there is a gap. Otherwise a small window would end in a
    // timeout.
    if (has_sack && !TcpPolicy::may_keep_out_of_order(tcb, tcp.context.policy.price(data)))
        keep_first(data, data.front().size());
    const Charge charge = tcp.context.policy.price(data);
    if (!TcpPolicy::may_keep_out_of_order(tcb, charge) ||
        !tcp.context.policy.make_room(charge, Holder::tcp_out_of_order)) {
        tcp.context.policy.report_over_budget(charge);
        return Verdict::no_memory;
    }
    Piece* piece = tcp.pieces.make(Holder::tcp_out_of_order);
    if (piece == nullptr) return Verdict::no_memory;
    TcpPolicy::note_out_of_order(tcp, charge);
    data.hold(Holder::tcp_out_of_order, tcb.flow);
    piece->insert(*link, data, position, charge);
    return Verdict::handled;
}

/// Adds the waiting pieces that now follow on.
PBUFKIT_RARE void close_gap(Tcb& tcb, Packet& data) {
    Piece*& first = tcb.rcv.out_of_order;
    while (first != nullptr && !after(first->position, tcb.rcv.nxt + u32(data.size()))) {
        const std::uint32_t known = tcb.rcv.nxt + u32(data.size()) - first->position;
        if (known < first->data.size()) {
            drop_first(first->data, known);
            join(data, std::move(first->data));
        }
        free_out_of_order(tcb, first);
    }
}

Verdict receive_data(Tcb& tcb, Sequence position, Packet& data) {
    Receiver& rcv = tcb.rcv;
    const std::size_t size = data.size();
    const Sequence limit =
        PBUFKIT_SELDOM(rcv.fin_seen) ? rcv.fin : rcv.nxt + tcb.tcp.config.window - u32(rcv.unread.size());
    // RFC 5681: an ACK at once for anything unusual, and otherwise for every second segment.
    if (tcb.ack_owed) tcb.ack_now = true;
    if (position != rcv.nxt || after(position + u32(size), limit) || rcv.out_of_order != nullptr)
        [[unlikely]] {
        tcb.ack_now = true;
        const std::uint32_t old = ahead(position, rcv.nxt);
        keep_first(data, ahead(position, limit));
        if (old >= data.size()) return old >= size ? Verdict::handled : Verdict::tcp_out_of_window;
        drop_first(data, old);
        if (position + old != rcv.nxt) return keep_out_of_order(tcb, position, std::move(data));
        close_gap(tcb, data);
    }
    // No second segment can come if the window has no room for one.
    const std::uint32_t unit = peer_send_unit(tcb);
    if (before(rcv.edge, position + u32(size) + unit) && TcpPolicy::hurries_acks(tcb)) tcb.ack_now = true;
    if (data.size() >= unit / 2) TcpPolicy::mark_active(tcb);
    tcb.ack_owed = true;
    return deliver(tcb, std::move(data));
}

PBUFKIT_RARE void receive_fin(Tcb& tcb) {
    ++tcb.rcv.nxt;
    tcb.rcv.closed = true;
    while (tcb.rcv.out_of_order != nullptr) free_out_of_order(tcb, tcb.rcv.out_of_order);
    const State next = tcb.state == State::fin_wait_1 ? State::closing : State::time_wait;
    set_state(tcb, tcb.state == State::established ? State::close_wait : next);
    tcb.ack_now = true;
    tcb.handler->on_readable(tcb);
}

}  // namespace

Verdict receive(Tcb& tcb, Incoming& segment) {
    Receiver& rcv = tcb.rcv;
    const bool has_fin = PBUFKIT_SELDOM(segment.header.has(flag::fin));
    if (has_fin || (rcv.closed && !segment.data.empty())) tcb.ack_now = true;
    if (PBUFKIT_SELDOM(rcv.closed)) return Verdict::handled;

    const Sequence end = segment.header.sequence + u32(segment.data.size());
    const bool had_data = !segment.data.empty();
    const Verdict verdict =
        had_data ? receive_data(tcb, segment.header.sequence, segment.data) : Verdict::handled;
    if (has_fin && !rcv.fin_seen && end - rcv.nxt <= tcb.tcp.config.window - rcv.unread.size()) {
        rcv.fin_seen = true;
        rcv.fin = end;
    }
    if (PBUFKIT_SELDOM(rcv.fin_seen) && rcv.fin == rcv.nxt && is_open(tcb)) receive_fin(tcb);
    return verdict;
}

void consume(Tcb& tcb, std::size_t count) {
    Receiver& rcv = tcb.rcv;
    if (count == 0) return;
    PBUFKIT_VERIFY(rcv.unread.drop_front(std::min(count, rcv.unread.size())), "no more goes than is there");
    tcb.times.progress = now(tcb);
    if (!rcv.delivering) recharge(tcb);
}

void clear_receive_queues(Tcb& tcb) {
    while (tcb.rcv.out_of_order != nullptr) free_out_of_order(tcb, tcb.rcv.out_of_order);
    tcb.rcv.unread.reset();
    recharge(tcb);
}

}  // namespace pbufkit::detail::tcp

namespace pbufkit::detail {

/// Takes the piece that is furthest from use, from the connection that has waited longest.
bool TcpContext::evict_one() {
    if (account.out_of_order_buffers() == 0) return false;
    Tcb* victim = nullptr;
    for (Tcb* tcb : table.all()) {
        if (tcb->rcv.out_of_order == nullptr) continue;
        if (victim == nullptr || tcb->times.progress < victim->times.progress) victim = tcb;
    }
    if (victim == nullptr) return false;
    Piece** last = &victim->rcv.out_of_order;
    while ((*last)->next != nullptr) last = &(*last)->next;
    context.policy.report(Resource::pbuf_pool, Shortage::evicted);
    context.count(Eviction::out_of_order_pressure);
    tcp::free_out_of_order(*victim, *last);
    return true;
}

}  // namespace pbufkit::detail
