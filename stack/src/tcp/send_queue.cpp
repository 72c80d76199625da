#include "tcp/tcp_internal.hpp"

namespace pbufkit::detail::tcp {
namespace {

constexpr std::size_t smallest_block = 24;

/// An empty packet whose tailroom is the block. When the heap is fragmented, a smaller one may still fit.
Packet allocate_block(Tcb& tcb, std::size_t capacity) {
    Context& context = tcb.tcp.context;
    for (;; capacity /= 2) {
        Result<Packet> block = context.store.allocate_heap(capacity, headroom::raw, Holder::tcp_unsent);
        if (block && context.policy.budget().allows(context.policy.price(*block))) {
            keep_first(*block, 0);
            return std::move(*block);
        }
        if (block) context.policy.report(Resource::heap, Shortage::over_budget);
        if (!TcpPolicy::tries_smaller_blocks(tcb.tcp) || capacity < 2 * smallest_block) return {};
    }
}

/// Only once a piece has been required, and the budget found to have room.
void append_piece(Tcb& tcb, Packet&& segment) {
    TcpContext& tcp = tcb.tcp;
    Sender& snd = tcb.snd;
    const Charge charge = tcp.context.policy.price(segment);
    tcp.context.policy.charge(charge);
    snd.heap_bytes += charge.heap_bytes;
    tcp.pinned_buffers += charge.buffers;
    segment.hold(Holder::tcp_unsent, tcb.flow);
    auto* piece =
        new (tcp.pieces.take(Holder::tcp_unsent)) Piece{std::move(segment), nullptr, snd.end, charge};
    tcp.pieces.hold(piece, Holder::tcp_unsent, tcb.flow);
    if (snd.last == nullptr) ++tcp.senders;
    (snd.last != nullptr ? snd.last->next : snd.first) = piece;
    snd.last = piece;
}

bool add_block(Tcb& tcb, std::size_t length) {
    TcpContext& tcp = tcb.tcp;
    Sender& snd = tcb.snd;
    const std::size_t allowed = TcpPolicy::send_block_allowance(tcb);
    if (allowed == 0 && snd.queued == 0) tcp.context.policy.report(Resource::heap, Shortage::over_budget);
    if (allowed == 0 || allowed < std::min(length, TcpPolicy::least_block(tcb))) return false;
    if (!tcp.pieces.require(1)) return false;
    Packet block = allocate_block(tcb, std::min(TcpPolicy::wished_capacity(tcb, length), allowed));
    if (block.tailroom() == 0) return false;
    append_piece(tcb, std::move(block));
    return true;
}

std::size_t room_below_limit(const Tcb& tcb) {
    const std::size_t limit = TcpPolicy::queue_limit(tcb);
    return limit - std::min<std::size_t>(limit, tcb.snd.queued);
}

void note_write(Tcb& tcb) {
    if (tcb.snd.queued == 0 && tcb.rcv.unread.empty()) tcb.timers.progress = now(tcb);
}

}  // namespace

std::size_t enqueue(Tcb& tcb, std::size_t size, Fill fill) {
    Sender& snd = tcb.snd;
    note_write(tcb);
    const std::size_t wanted = std::min(size, room_below_limit(tcb));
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
    snd.throttled = taken < wanted;
    const bool was_starved = std::exchange(snd.starved, taken < wanted && snd.queued == 0);
    if (snd.starved) {
        retry_soon(tcb);  // No ACK will come to prompt another try.
        if (was_starved)
            find_memory(tcb, Need::any_send_room);  // One failure may be chance, and costs nobody.
    } else if (taken < wanted && snd.queued < snd.mss) {
        find_memory(tcb, Need::more);
    }
    return taken;
}

Status enqueue_whole(Tcb& tcb, Packet& packet) {
    TcpContext& tcp = tcb.tcp;
    const Charge charge = tcp.context.policy.price(packet);
    const std::size_t segments = packet.segment_count();
    if (segments > tcp.config.segments || !TcpPolicy::could_ever_queue(tcp, charge))
        return Error::over_budget;
    note_write(tcb);
    if (room_below_limit(tcb) == 0 || !TcpPolicy::may_queue(tcb, charge, segments) ||
        !tcp.context.policy.make_room(charge, Holder::tcp_unsent) || !tcp.pieces.require(segments)) {
        await_room(tcb);
        return Error::would_block;
    }
    for (Packet rest = std::move(packet); !rest.empty();) {
        PBUFKIT_VERIFY(rest.drop_front(0), "this only releases empty segments");
        const std::uint32_t size = u32(rest.front().size());
        Packet later = rest.split(size).value();  // A cut between segments takes no memory.
        append_piece(tcb, std::exchange(rest, std::move(later)));
        tcb.snd.queued += size;
        tcb.snd.end += size;
    }
    return {};
}

std::size_t send_space(const Tcb& tcb) {
    const std::size_t in_last_block = tcb.snd.last != nullptr ? tcb.snd.last->data.tailroom() : 0;
    return std::min(room_below_limit(tcb), in_last_block + TcpPolicy::room_in_new_blocks(tcb));
}

void await_room(Tcb& tcb) {
    tcb.snd.blocked = true;
    tcb.snd.throttled = room_below_limit(tcb) != 0;
    if (tcb.snd.queued == 0) retry_soon(tcb);  // No ACK will come to prompt another try.
}

void dequeue(Tcb& tcb, std::uint32_t count) {
    Sender& snd = tcb.snd;
    PBUFKIT_ASSERT(count <= snd.queued, "only what was sent is acknowledged");
    snd.queued -= count;
    while (count != 0) {
        Piece& piece = *snd.first;
        const std::uint32_t part = std::min(count, u32(piece.data.size()));
        snd.last_acked = piece.data.front()[part - 1];
        PBUFKIT_VERIFY(piece.data.pull(part), "a piece of the send queue is one segment");
        piece.position += part;
        count -= part;
        if (!piece.data.empty()) break;
        snd.heap_bytes -= piece.charge.heap_bytes;
        tcb.tcp.pinned_buffers -= piece.charge.buffers;
        take_piece(snd.first, tcb.tcp.pieces, tcb.tcp.context.policy);
    }
    if (snd.first == nullptr && std::exchange(snd.last, nullptr) != nullptr) --tcb.tcp.senders;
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
        join(data, std::move(*slice));
        from += part;
        length -= part;
    }
    return data;
}

}  // namespace pbufkit::detail::tcp
