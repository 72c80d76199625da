#include "tcp/tcp_internal.hpp"

namespace pbufkit::detail::tcp {
namespace {

constexpr Time ack_delay = 40ms;

/// Brings the charge into line with `unread`, which has shrunk or been found room for.
void recharge(Tcb& tcb) {
    if (tcb.rcv.unread.empty()) PacketAccess::release(tcb.rcv.unread);
    TcpPolicy::note_unread(tcb);
}

/// Puts an empty block of the heap behind the unread data, if the policy allows one.
void add_unread_block(Tcb& tcb, std::size_t length) {
    const std::size_t capacity = TcpPolicy::unread_block_capacity(tcb, length);
    if (capacity == 0) return;
    if (Result<Packet> block = tcb.tcp.context.store.allocate_heap(capacity, 0, Holder::tcp_unread)) {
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
    MemoryPolicy& policy = tcb.tcp.context.policy;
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
    if (rcv.unread.empty() && tcb.snd.queued == 0) tcb.timers.progress = now(tcb);
    data.hold(Holder::tcp_unread, tcb.flow);
    join(rcv.unread, std::move(data));
    rcv.nxt += u32(size);
    if (size >= peer_send_unit(tcb) / 2) TcpPolicy::mark_active(tcb);
    rcv.delivering = true;
    tcb.handler->on_readable(tcb);
    rcv.delivering = false;
    if (!TcpPolicy::packs_unread(tcb.tcp) || rcv.unread.empty()) {
        recharge(tcb);
        return Verdict::handled;
    }

    Packet fresh = *rcv.unread.split(rcv.unread.size() - std::min(size, rcv.unread.size()));
    recharge(tcb);
    const std::size_t refused = keep_unread(tcb, std::move(fresh));
    if (refused == 0) return Verdict::handled;
    rcv.nxt -= u32(refused);
    rcv.edge = rcv.nxt;  // A peer that kept to the old window would only be refused again, and back off.
    rcv.ack_now = true;
    const bool holds_nothing = rcv.unread.empty() && tcb.snd.queued == 0 && !tcb.snd.blocked;
    find_memory(tcb, holds_nothing && refused == size ? Need::any_receive_room : Need::more);
    return Verdict::no_memory;
}

Packet take_out_of_order(Tcb& tcb, Piece*& link) {
    TcpPolicy::note_out_of_order_taken(tcb.tcp, *link);
    return take_piece(link, tcb.tcp.pieces, tcb.tcp.context.policy);
}

/// Pieces never overlap: the new one is cut to the gap in which it starts.
PBUFKIT_SIDE_PATH Verdict keep_out_of_order(Tcb& tcb, Sequence position, Packet&& data) {
    TcpContext& tcp = tcb.tcp;
    if (has_sack) tcb.rcv.latest = position;
    Piece** link = &tcb.rcv.out_of_order;
    for (; *link != nullptr && !after((*link)->position, position); link = &(*link)->next) {
        const std::uint32_t known = ahead(position, (*link)->end());
        if (known >= data.size()) return Verdict::handled;
        PBUFKIT_VERIFY(data.drop_front(known), "less is known than came");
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
    *piece = {std::move(data), *link, position, charge};
    *link = piece;
    return Verdict::handled;
}

/// Adds the waiting pieces that now follow on.
PBUFKIT_SIDE_PATH void close_gap(Tcb& tcb, Packet& data) {
    Piece*& first = tcb.rcv.out_of_order;
    while (first != nullptr && !after(first->position, tcb.rcv.nxt + u32(data.size()))) {
        const std::uint32_t known = tcb.rcv.nxt + u32(data.size()) - first->position;
        Packet piece = take_out_of_order(tcb, first);
        if (known < piece.size() && piece.drop_front(known)) join(data, std::move(piece));
    }
}

Verdict receive_data(Tcb& tcb, Sequence position, Packet& data) {
    Receiver& rcv = tcb.rcv;
    const std::size_t size = data.size();
    const Sequence limit = rcv.fin_seen ? rcv.fin : rcv.nxt + tcb.tcp.config.window - u32(rcv.unread.size());
    // RFC 5681: an ACK at once for anything unusual, and otherwise for every second segment.
    rcv.ack_now |= tcb.timers[Timer::delayed_ack] != never;
    if (position != rcv.nxt || after(position + u32(size), limit) || rcv.out_of_order != nullptr)
        [[unlikely]] {
        rcv.ack_now = true;
        const std::uint32_t old = ahead(position, rcv.nxt);
        keep_first(data, ahead(position, limit));
        if (old >= data.size()) return old >= size ? Verdict::handled : Verdict::tcp_out_of_window;
        PBUFKIT_VERIFY(data.drop_front(old), "less is old than came");
        if (position + old != rcv.nxt) return keep_out_of_order(tcb, position, std::move(data));
        close_gap(tcb, data);
    }
    // No second segment can come if the window has no room for one.
    rcv.ack_now |=
        TcpPolicy::hurries_acks(tcb.tcp) && ahead(position + u32(size), rcv.edge) < peer_send_unit(tcb);
    tcb.timers[Timer::delayed_ack] = now(tcb) + ack_delay;
    return deliver(tcb, std::move(data));
}

PBUFKIT_SIDE_PATH void receive_fin(Tcb& tcb) {
    ++tcb.rcv.nxt;
    tcb.rcv.closed = true;
    while (tcb.rcv.out_of_order != nullptr) take_out_of_order(tcb, tcb.rcv.out_of_order);
    if (tcb.state == State::established) set_state(tcb, State::close_wait);
    if (tcb.state == State::fin_wait_1) set_state(tcb, State::closing);
    if (tcb.state == State::fin_wait_2) set_state(tcb, State::time_wait);
    tcb.rcv.ack_now = true;
    tcb.handler->on_readable(tcb);
}

}  // namespace

Verdict receive(Tcb& tcb, Incoming& segment) {
    Receiver& rcv = tcb.rcv;
    const bool has_fin = segment.header.has(flag::fin);
    rcv.ack_now |= has_fin || (rcv.closed && !segment.data.empty());
    if (rcv.closed) return Verdict::handled;

    const Sequence end = segment.header.sequence + u32(segment.data.size());
    const bool had_data = !segment.data.empty();
    const Verdict verdict =
        had_data ? receive_data(tcb, segment.header.sequence, segment.data) : Verdict::handled;
    if (has_fin && !rcv.fin_seen && end - rcv.nxt <= tcb.tcp.config.window - rcv.unread.size()) {
        rcv.fin_seen = true;
        rcv.fin = end;
    }
    if (rcv.fin_seen && rcv.fin == rcv.nxt && is_open(tcb)) receive_fin(tcb);
    return verdict;
}

void consume(Tcb& tcb, std::size_t count) {
    Receiver& rcv = tcb.rcv;
    if (count == 0) return;
    PBUFKIT_VERIFY(rcv.unread.drop_front(std::min(count, rcv.unread.size())), "no more goes than is there");
    tcb.timers.progress = now(tcb);
    if (!rcv.delivering) recharge(tcb);
}

void clear_receive_queues(Tcb& tcb) {
    while (tcb.rcv.out_of_order != nullptr) take_out_of_order(tcb, tcb.rcv.out_of_order);
    tcb.rcv.unread = {};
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
        if (victim == nullptr || tcb->timers.progress < victim->timers.progress) victim = tcb;
    }
    if (victim == nullptr) return false;
    Piece** last = &victim->rcv.out_of_order;
    while ((*last)->next != nullptr) last = &(*last)->next;
    context.policy.report(Resource::pbuf_pool, Shortage::evicted);
    context.count(Eviction::out_of_order_pressure);
    tcp::take_out_of_order(*victim, *last);
    return true;
}

}  // namespace pbufkit::detail
