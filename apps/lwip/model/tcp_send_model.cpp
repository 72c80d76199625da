#include "model/tcp_send_model.hpp"

namespace pbufkit::app::lwip {
namespace {

/// What a second write adds to a segment that was not yet sent: a block header, a pbuf and rounding.
constexpr std::size_t appended_pbuf = 32;
/// A segment that follows an ACK within this time was waiting for it.
constexpr Time prompt_reaction = std::chrono::milliseconds{3};
/// An echo's data that left later than this had not been read before, as when a client waits to be accepted.
constexpr Time slowest_echo = std::chrono::milliseconds{15};
/// With ACKs missing from a capture, the queue is cut off here.
constexpr Position longest_flight = Position{1} << 18;
/// Even an application that does not copy its data may copy a header in front of it. This allows for one of
/// HTTP.
constexpr std::size_t copied_header = 128;
/// A window probe: one byte behind the Ethernet, IPv4 and TCP headers.
constexpr std::size_t probe_frame = 14 + 20 + 20 + 1;

}  // namespace

/// `tcp_write` cuts segments to half the largest window that the peer has offered. A window too small for two
/// of the smallest segments (28 bytes) is taken for one that the capture has not shown yet.
Position SendModel::segment_limit() const {
    return largest_peer_window_ < 56 ? mss_ : std::min(mss_, largest_peer_window_ / 2);
}

/// The congestion window is at least lwIP's initial one (RFC 3390; one segment after a loss), and at least
/// what has been seen in flight since the last loss.
Position SendModel::proven_window() const {
    const Position initial_window = has_lost_ ? mss_ : std::min(4 * mss_, std::max<Position>(2 * mss_, 4380));
    return std::max(initial_window, largest_flight_);
}

/// Whether lwIP would have sent the piece at that moment, had it been written by then.
bool SendModel::could_have_sent(const Writer& writer, const Moment& moment, const Piece& piece) const {
    if (moment.sent < piece.begin || piece.end > moment.acked + moment.peer_window) return false;
    if (moment.acked >= piece.begin) return true;
    const bool nagle_allows = nagle_is_off_ || piece.end - piece.begin >= mss_;
    return writer.trusts_windows && nagle_allows && piece.end <= history_.room_until(moment) &&
           piece.end <= moment.acked + moment.congestion_window;
}

/// If lwIP was free to send at some moment and did not, the application had not written yet. So the write
/// came after the last such moment.
StepId SendModel::first_step_not_idle(const Writer& writer, const Moment& sending, const Piece& piece) const {
    // The piece's ACK number tells only so much: it may be the effect of any recent moment with the same one.
    const auto had_passed = [&](const Moment& moment) {
        if (moment.step > sending.step) return false;
        return moment.received != sending.received ||
               history_.script.now() - moment.time >
                   (history_.passes_data_on ? slowest_echo : prompt_reaction);
    };
    const std::deque<Moment>& moments = history_.moments;
    for (auto moment = moments.rbegin(); moment != moments.rend() && moment->step >= writer.not_before;
         ++moment) {
        if (had_passed(*moment) && could_have_sent(writer, *moment, piece)) return moment->step + 1;
    }
    return writer.not_before;
}

/// lwIP allocates at `tcp_write`, and the wire shows only when the bytes left, which may be much later. The
/// write is put at the first moment that passes three tests: lwIP was not idle afterwards, the send buffer
/// had room, and the request that the piece answers had come. An application that writes as early as it can
/// holds the most memory.
const Moment& SendModel::place_write(Writer& writer, const Moment& sending, const Piece& piece) const {
    const auto has_room = [&](const Moment& moment) { return history_.room_until(moment) > piece.begin; };
    const auto can_write = [&](const Moment& moment) {
        if (history_.passes_data_on) return has_room(moment) && moment.received > piece.begin;
        return has_room(moment) && (!only_answers_ || moment.received > answered_);
    };
    // Filling the buffer to the byte is no accident, even if the capture shows the ACKs ahead of their
    // effect.
    const Position room_after =
        history_.room_until(history_.first_from(writer.not_before, sending, has_room)) - piece.end;
    const bool fills_buffer = !history_.passes_data_on && (room_after == 0 || room_after == mss_);
    const StepId from =
        write_goes_on_ || fills_buffer ? writer.not_before : first_step_not_idle(writer, sending, piece);
    const Moment& write = history_.first_from(from, sending, can_write);
    // Had the next write come before a short segment left, it would have gone into that segment.
    const bool left_short = piece.was_sent && piece.end - piece.begin < segment_limit();
    writer.not_before = left_short ? sending.step : write.step;
    return write;
}

/// For the ceiling: the first moment at which TCP_SND_BUF and TCP_SND_QUEUELEN would have let the write
/// through.
const Moment& SendModel::earliest_write(const Moment& likely, const Piece& piece) const {
    const Position must_be_acked =
        recent_ends_.size() < history_.target.queue_length ? 0 : recent_ends_.front();
    return history_.first_from(last_earliest_write_, likely, [&](const Moment& moment) {
        return history_.room_until(moment) > piece.begin && moment.acked >= must_be_acked;
    });
}

void SendModel::allocate(StepId step, Bounds bounds, const Queued& segment, std::size_t capacity) {
    Script& script = history_.script;
    const bool copies = history_.target.writes != Writes::no_copy;
    const std::size_t uncopied = bounds == bound::ceiling ? copied_header : 0;
    script.allocate(step, bounds, segment.blocks[0], Resource::heap, Holder::tcp_unsent,
                    history_.target.tcp_pbuf(copies ? capacity : uncopied));
    script.allocate(step, bounds, segment.blocks[1], Resource::tcp_seg, Holder::tcp_unsent);
    const bool may_refer =
        history_.target.writes == Writes::either && (bounds & (bound::cautious | bound::ceiling)) != 0;
    if (!copies || may_refer)
        script.allocate(step, bounds, segment.blocks[2], Resource::references, Holder::tcp_unsent);
}

/// A segment's block is larger than its data if `tcp_write` expected more (TCP_OVERSIZE), which it does while
/// earlier data is unacknowledged and Nagle's algorithm is on. The floor takes the bare length; the estimate
/// follows that rule; the cautious bound also allows for a second write joined on; the ceiling takes a full
/// segment.
void SendModel::add_segment(const Moment& sending, const Piece& piece) {
    Script& script = history_.script;
    const Target& target = history_.target;
    const Moment& write = place_write(likely_, sending, piece);
    const Moment& early = place_write(cautious_, sending, piece);
    const Moment& earliest = earliest_write(early, piece);
    const Queued& segment =
        queue_.emplace_back(Queued{piece.end, {script.new_block(), script.new_block(), script.new_block()}});

    const auto length = static_cast<std::size_t>(piece.end - piece.begin);
    const std::size_t full = std::max(length, static_cast<std::size_t>(segment_limit()));
    const std::size_t spacious = std::min(full, target.aligned(length + target.oversize));
    const bool gets_spare_room = target.single_pbuf || (!nagle_is_off_ && write.acked < piece.begin);
    // A write into an empty queue is exact, but the wire does not show whether a second one was appended to
    // it.
    const bool is_one_write = history_.passes_data_on &&
                              length + target.transport_room <= target.buffer_size &&
                              write.received == piece.end;
    const std::size_t likely = gets_spare_room ? spacious : length;
    if (piece.was_sent) allocate(sending.step, bound::floor, segment, length);
    allocate(write.step, bound::estimate, segment, likely);
    allocate(early.step, bound::cautious, segment,
             gets_spare_room || is_one_write ? likely : (nagle_is_off_ ? length : spacious) + appended_pbuf);
    allocate(earliest.step, bound::ceiling, segment,
             (target.oversize == 0 ? 3 * full / 2 : full) + appended_pbuf);
    for (const BlockName block : segment.blocks) {
        if (piece.was_sent) script.hold(sending.step, bound::estimate, block, Holder::tcp_unacked);
    }

    last_earliest_write_ = earliest.step;
    recent_ends_.push_back(piece.end);
    if (recent_ends_.size() > target.queue_length) recent_ends_.pop_front();
}

/// Learns how the application writes. It is taken for an echo (`passes_data_on`) until it sends more than it
/// got or keeps bytes back for no reason, and for one that `only_answers` until it sends unasked. A short
/// segment that leaves while data is unacknowledged, with nothing forcing it, shows that Nagle's algorithm is
/// off.
void SendModel::note_habits(const Moment& moment, const Piece& piece, bool pushed, bool fin) {
    const bool is_short = piece.end - piece.begin < segment_limit();
    const bool had_room =
        piece.end < history_.room_until(moment) && piece.end < moment.acked + moment.peer_window;
    // With nothing holding it back, an application that passes data on would have sent all that had come.
    const bool was_free = is_short && had_room && !has_lost_ && moment.acked >= piece.begin;
    const bool kept_some = piece.end < moment.received && moment.received - piece.begin < mss_;
    if (piece.end > moment.received || (was_free && pushed && kept_some)) history_.passes_data_on = false;
    if (is_short && had_room && !fin && !has_lost_ && moment.acked < piece.begin) nagle_is_off_ = true;
    if (moment.received <= answered_ || (pushed && !is_short)) only_answers_ = false;
    overran_options_ |= piece.end > history_.room_until(history_.moments.back());
}

void SendModel::on_data(const Moment& moment, Position begin, Position end, bool pushed, bool fin) {
    Script& script = history_.script;
    const bool is_probe = end - begin == 1 && end > moment.acked + moment.peer_window;
    if (is_probe || end <= moment.acked) {
        was_probing_ |= is_probe;
        return script.send(moment.step, bound::all, history_.target.tcp_pbuf(1), probe_frame);
    }
    if (end <= sent_) {  // A retransmission allocates nothing.
        has_lost_ = true;
        largest_flight_ = 0;
        return;
    }
    // The capture may have missed some segments, and an offload may have joined some.
    Piece piece{std::max(sent_, begin - static_cast<Position>(history_.target.send_buffer)), end};
    note_habits(moment, piece, pushed, fin);
    for (; piece.begin < end; piece.begin = piece.end) {
        piece.end = std::min(end, piece.begin + mss_);
        add_segment(moment, piece);
        write_goes_on_ = piece.end != end || !pushed;
    }
    sent_ = end;
    if (pushed) answered_ = moment.received;
    if (fin) ++queue_.back().end;
    was_probing_ = false;
    largest_flight_ = std::max(largest_flight_, end - history_.moments.back().acked);
    while (queue_.front().end +
               std::max(longest_flight, 2 * static_cast<Position>(history_.target.send_buffer)) <
           end) {
        release_oldest(moment.step);
    }
}

void SendModel::on_control(const Moment& moment, Position end, std::size_t option_bytes) {
    Script& script = history_.script;
    const Queued& segment = queue_.emplace_back(Queued{end, {script.new_block(), script.new_block(), 0}});
    script.allocate(moment.step, bound::all, segment.blocks[0], Resource::heap, Holder::tcp_unacked,
                    history_.target.tcp_pbuf(option_bytes));
    script.allocate(moment.step, bound::all, segment.blocks[1], Resource::tcp_seg, Holder::tcp_unacked);
    if (end == 0) {
        likely_.not_before = cautious_.not_before = last_earliest_write_ =
            moment.step + 1;  // Data waits for the handshake.
    }
}

void SendModel::release_oldest(StepId step) {
    for (const BlockName block : queue_.front().blocks) history_.script.release(step, bound::all, block);
    queue_.pop_front();
}

void SendModel::on_acknowledged(StepId step, Position position) {
    while (!queue_.empty() && queue_.front().end <= position) release_oldest(step);
}

/// A sender that ends up probing, or in the middle of a write, has a full send buffer that never showed on
/// the wire.
void SendModel::close(std::optional<StepId> step) {
    const Moment& last = history_.moments.back();
    const bool was_held_back = last.acked + last.peer_window < sent_ + mss_;
    if (was_probing_ || (write_goes_on_ && (was_held_back || last.acked < sent_))) {
        const Position end =
            std::min(history_.room_until(last), history_.passes_data_on ? last.received : INT64_MAX);
        for (Piece piece{sent_, sent_, false};
             piece.begin < end && queue_.size() < history_.target.queue_length; piece.begin = piece.end) {
            piece.end = std::min(end, piece.begin + segment_limit());
            add_segment(last, piece);
        }
    }
    was_probing_ = write_goes_on_ = false;
    if (step) on_acknowledged(*step, INT64_MAX);
}

}  // namespace pbufkit::app::lwip
