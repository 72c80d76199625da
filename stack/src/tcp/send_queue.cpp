#include "tcp/tcp_internal.hpp"

namespace pbufkit::detail::tcp {
namespace {

constexpr std::size_t smallest_block = 24;

/// How large a block to ask for, when `length` bytes are to go into it now.
std::size_t wished_capacity(const Tcb& tcb, std::size_t length) {
    const Sender& snd = tcb.snd;
    // Spare room doubles with the queue, so small writes are packed and at most half of the memory is idle.
    if (is_fair(tcb)) {
        return std::max(length,
                        std::min<std::size_t>(std::max<std::size_t>(snd.queued, guaranteed_bytes), snd.mss));
    }
    return snd.queued != 0 && !snd.no_delay ? snd.mss : length;  // lwIP's TCP_OVERSIZE.
}

/// An empty packet whose tailroom is the block. When the heap is fragmented, a smaller one may still fit.
Packet allocate_block(Tcb& tcb, std::size_t capacity) {
    Context& context = tcb.tcp.context;
    for (;; capacity /= 2) {
        Result<Packet> block = context.store.allocate_heap(capacity, headroom::raw, Holder::tcp_unsent);
        if (block && context.budget.allows(context.price(*block))) {
            (void)block->truncate(0);
            return std::move(*block);
        }
        if (block) context.report(Resource::heap, Shortage::over_budget);
        if (!is_fair(tcb) || capacity < 2 * smallest_block) return {};
    }
}

bool add_block(Tcb& tcb, std::size_t length) {
    TcpContext& tcp = tcb.tcp;
    Sender& snd = tcb.snd;
    const std::size_t allowed = send_block_allowance(tcb);
    if (allowed == 0 && snd.queued == 0) tcp.context.report(Resource::heap, Shortage::over_budget);
    // Rather than dribble, wait for the next ACK to free more.
    if (allowed == 0 || allowed < std::min<std::size_t>(length, snd.queued / 4)) return false;
    if (!tcp.pieces.require(1)) return false;
    Packet block = allocate_block(tcb, std::min(wished_capacity(tcb, length), allowed));
    if (block.tailroom() == 0) return false;

    const Charge charge = tcp.context.price(block);
    (void)tcp.context.budget.try_charge(charge);
    snd.heap_bytes += charge.heap_bytes;
    block.hold(Holder::tcp_unsent, tcb.flow);
    auto* piece = new (tcp.pieces.take(Holder::tcp_unsent)) Piece{std::move(block), nullptr, snd.end, charge};
    tcp.pieces.hold(piece, Holder::tcp_unsent, tcb.flow);
    (snd.last != nullptr ? snd.last->next : snd.first) = piece;
    snd.last = piece;
    return true;
}

/// Under the fair policy bytes that the peer has no window for are not taken, so a peer that stops reading
/// pins next to no heap.
std::size_t queue_limit(const Tcb& tcb) {
    const std::size_t limit = tcb.tcp.config.send_buffer;
    return is_fair(tcb) ? std::min(limit, std::max<std::size_t>(tcb.snd.wnd, guaranteed_bytes)) : limit;
}

}  // namespace

std::size_t enqueue(Tcb& tcb, std::size_t size, Fill fill) {
    Sender& snd = tcb.snd;
    if (snd.queued == 0 && tcb.rcv.unread.empty()) tcb.timers.progress = now(tcb);
    mark_active(tcb);
    const std::size_t limit = queue_limit(tcb);
    const std::size_t wanted = std::min(size, limit - std::min<std::size_t>(limit, snd.queued));
    std::size_t taken = 0;
    while (taken < wanted) {
        const bool has_room = snd.last != nullptr && snd.last->data.tailroom() != 0;
        if (!has_room && !add_block(tcb, std::min<std::size_t>(wanted - taken, snd.mss))) break;
        const std::size_t part = std::min(wanted - taken, snd.last->data.tailroom());
        fill(*snd.last->data.extend(part));
        taken += part;
        snd.queued += u32(part);
        snd.end += u32(part);
    }
    snd.blocked = taken < size;
    const bool was_starved = std::exchange(snd.starved, taken < wanted && snd.queued == 0);
    if (snd.starved) {
        retry_soon(tcb);                                     // No ACK will come to prompt another try.
        if (was_starved) relieve(tcb, Need::any_send_room);  // One failure may be chance, and costs nobody.
    } else if (taken < wanted && snd.queued < snd.mss) {
        relieve(tcb, Need::more);
    }
    return taken;
}

void dequeue(Tcb& tcb, std::uint32_t count) {
    Sender& snd = tcb.snd;
    snd.queued -= count;
    while (count != 0) {
        Piece& piece = *snd.first;
        const std::uint32_t part = std::min(count, u32(piece.data.size()));
        snd.last_acked = piece.data.front()[part - 1];
        (void)piece.data.pull(part);
        piece.position += part;
        count -= part;
        if (!piece.data.empty()) break;
        snd.heap_bytes -= piece.charge.heap_bytes;
        take_piece(snd.first, tcb.tcp.pieces, tcb.tcp.context.budget);
    }
    if (snd.first == nullptr) snd.last = nullptr;
}

/// The queue keeps its bytes for a retransmission while the driver has them, so the driver gets slices.
Result<Packet> slice_queue(Tcb& tcb, Sequence from, std::uint32_t length) {
    Packet data;
    for (const Piece* piece = tcb.snd.first; length != 0; piece = piece->next) {
        const std::uint32_t part = std::min(length, ahead(from, piece->end()));
        if (part == 0) continue;
        Result<Packet> slice = piece->data.slice(from - piece->position, part, Holder::stack);
        if (!slice && data.empty()) return slice;
        if (!slice) break;  // A short segment will do.
        piece->data.hold(Holder::tcp_unacked);
        tcb.tcp.pieces.hold(piece, Holder::tcp_unacked, {});
        (void)data.append(std::move(*slice));
        from += part;
        length -= part;
    }
    return data;
}

}  // namespace pbufkit::detail::tcp
