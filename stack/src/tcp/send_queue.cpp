#include "tcp/tcp_internal.hpp"

namespace pbufkit::detail::tcp {
namespace {

constexpr std::size_t smallest_block = 24;

void hold(const Tcb& tcb, const Piece& piece, Holder holder, const Flow& flow) {
    if (!is_watching(tcb.context.store.observer())) return;
    piece.data.hold(holder, flow);
    tcb.tcp.pieces.hold(&piece, holder, flow);
}

void link_piece(Tcb& tcb, Piece& piece) {
    Sender& snd = tcb.snd;
    piece.position = snd.end;
    hold(tcb, piece, Holder::tcp_unsent, tcb.flow);
    if (snd.last == nullptr) TcpPolicy::note_sending(tcb.tcp, true);
    (snd.last != nullptr ? snd.last->next : snd.first) = &piece;
    snd.last = &piece;
}

/// Only once a piece has been required, and the budget found to have room.
void append_piece(Tcb& tcb, Packet&& segment, const Charge& charge) {
    TcpPolicy::note_queued(tcb, charge);
    link_piece(tcb,
               *new (tcb.tcp.pieces.take(Holder::tcp_unsent)) Piece{std::move(segment), nullptr, 0, charge});
}

void free_first(Tcb& tcb, Piece*& link) {
    TcpPolicy::note_dequeued(tcb, link->charge);
    free_piece(link, tcb.tcp.pieces, tcb.context.policy);
}

/// The spare block will do if it has room for `length` bytes, and not far more than a new one would have.
bool reuse_spare(Tcb& tcb, std::size_t length) {
    const std::size_t room = PacketAccess::rewind(tcb.snd.spare->data, TcpPolicy::least_headroom(tcb));
    const bool fits = length <= room && room <= 2 * length + tcb.tcp.basis.guaranteed_bytes;
    fits ? link_piece(tcb, *std::exchange(tcb.snd.spare, nullptr)) : free_spare(tcb);
    return fits;
}

/// Appends an empty packet whose tailroom is the block. When the heap is fragmented, a smaller one may still
/// fit.
bool append_block(Tcb& tcb, SendBlock size) {
    Context& context = tcb.context;
    for (;; size = {size.capacity / 2}) {
        if (Result<Packet> block =
                context.store.allocate_heap(size.capacity, size.headroom, Holder::tcp_unsent)) {
            const Charge charge{.heap_bytes = context.policy.price_of_heap(PacketAccess::clear(*block))};
            if (charge.heap_bytes <= context.policy.budget().left().heap_bytes) {
                append_piece(tcb, std::move(*block), charge);
                return true;
            }
            context.policy.report(Resource::heap, Shortage::over_budget);
        }
        if (!TcpPolicy::tries_smaller_blocks(tcb) || size.capacity < 2 * smallest_block) return false;
    }
}

bool add_block(Tcb& tcb, std::size_t length) {
    TcpContext& tcp = tcb.tcp;
    if (tcb.snd.spare != nullptr && reuse_spare(tcb, length)) return true;
    const SendBlock allowed = TcpPolicy::send_block_allowance(tcb);
    if (allowed.capacity < length) [[unlikely]] {
        if (allowed.capacity == 0 && tcb.snd.queued == 0)
            tcp.context.policy.report(Resource::heap, Shortage::over_budget);
        if (allowed.capacity == 0 || allowed.capacity < TcpPolicy::least_block(tcb)) return false;
    }
    return tcp.pieces.require(1) &&
           append_block(
               tcb, {std::min(TcpPolicy::wished_capacity(tcb, length), allowed.capacity), allowed.headroom});
}

std::size_t room_below_limit(const Tcb& tcb) { return minus(TcpPolicy::queue_limit(tcb), tcb.snd.queued); }

void note_write(Tcb& tcb) {
    if (tcb.snd.queued == 0 && tcb.rcv.unread.empty()) tcb.times.progress = now(tcb);
}

}  // namespace

std::size_t begin_write(Tcb& tcb, std::size_t size) {
    note_write(tcb);
    return std::min(size, room_below_limit(tcb));
}

std::span<std::byte> extend_queue(Tcb& tcb, std::size_t size) {
    Sender& snd = tcb.snd;
    do {
        const std::span<std::byte> room =
            snd.last != nullptr ? PacketAccess::extend(snd.last->data, size) : std::span<std::byte>{};
        if (room.empty()) continue;
        snd.queued += u32(room.size());
        snd.end += u32(room.size());
        return room;
    } while (add_block(tcb, std::min<std::size_t>(size, snd.mss)));
    return {};
}

void end_write(Tcb& tcb, std::size_t size, std::size_t wanted, std::size_t taken) {
    Sender& snd = tcb.snd;
    const bool was_starved = snd.starved;
    snd.blocked = snd.throttled = snd.starved = false;
    if (taken == size) return;
    snd.blocked = true;
    snd.throttled = taken < wanted;
    if (!snd.throttled || snd.queued >= snd.mss) return;
    if (snd.queued == 0) {
        snd.starved = true;
        retry_soon(tcb);  // No ACK will come to prompt another try.
        if (was_starved)
            find_memory(tcb, Need::any_send_room);  // One failure may be chance, and costs nobody.
    } else {
        find_memory(tcb, Need::more);
    }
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
        const Charge its_charge = tcp.context.policy.price(rest);
        append_piece(tcb, std::exchange(rest, std::move(later)), its_charge);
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

void dequeue(Tcb& tcb, std::uint32_t count, bool keeps_last) {
    Sender& snd = tcb.snd;
    PBUFKIT_ASSERT(count <= snd.queued, "only what was sent is acknowledged");
    snd.queued -= count;
    while (count != 0) {
        Piece& piece = *snd.first;
        const std::uint32_t part = std::min(count, u32(piece.data.size()));
        snd.last_acked = piece.data.front()[part - 1];
        count -= part;
        if (part != piece.data.size()) {
            drop_first(piece.data, part);
            piece.position += part;
            return;
        }
        if (piece.next == nullptr) {
            snd.last = nullptr;
            TcpPolicy::note_sending(tcb.tcp, false);
            if (keeps_last && PacketAccess::is_own_block(piece.data)) {
                snd.spare = std::exchange(snd.first, nullptr);
                return;
            }
        }
        free_first(tcb, snd.first);
    }
}

void free_spare(Tcb& tcb) { free_first(tcb, tcb.snd.spare); }

/// The queue keeps its bytes for a retransmission while the driver has them, so the driver gets slices.
void slice_queue(Tcb& tcb, Sequence from, std::uint32_t length, Packet& data) {
    std::size_t parts_left = tcb.snd.most_parts;
    for (const Piece* piece = tcb.snd.first; length != 0; piece = piece->next) {
        const std::uint32_t part = std::min(length, ahead(from, piece->end()));
        if (part == 0) continue;
        if (!PacketAccess::append_slice(data, piece->data, from - piece->position, part,
                                        TcpPolicy::least_headroom(tcb)))
            return;  // A short segment will do.
        hold(tcb, *piece, Holder::tcp_unacked, unknown_flow);
        length -= part;
        if (length == 0 || --parts_left == 0) return;
        from += part;
    }
}

}  // namespace pbufkit::detail::tcp
