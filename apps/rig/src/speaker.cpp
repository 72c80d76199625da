#include "rig/speaker.hpp"

#include "pbufkit/pbuf/cursor.hpp"

namespace pbufkit::app {
namespace {

constexpr Time patience_for_an_answer = std::chrono::seconds{2};
/// Longer than Nagle's algorithm keeps a last small segment waiting for a delayed ACK.
constexpr Time patience_for_the_rest = std::chrono::milliseconds{250};

}  // namespace

Speaker::Speaker(const Conversation& conversation, Side side, Schedule& schedule, bool is_answered_by_script)
    : conversation_(conversation),
      own_(conversation.sent[side]),
      theirs_(conversation.sent[other_than(side)]),
      schedule_(schedule),
      is_answered_by_script_(is_answered_by_script) {}

Time Speaker::plan(Time time) {
    schedule_.active_until = std::max(schedule_.active_until, time);
    return time;
}

void Speaker::on_connected(TcpConnection& connection, Time now) {
    connection.set_no_delay(true);  // The captured segments have been through Nagle's algorithm already.
    heard_at_ = wrote_at_ = plan(now) - conversation_.round_trip.value_or(Time{});
    act(connection, now);
}

void Speaker::on_acknowledged(std::size_t count, Time now) {
    acknowledged_ += count;
    acknowledged_at_ = plan(now);
}

void Speaker::act(TcpConnection& connection, Time now) {
    if (has_reset_) return;
    now_ = now;
    const Time reading = read(connection);
    Time speaking = write(connection);
    if (speaking <= now) speaking = end(connection);
    const Time next = std::min(reading > now ? reading : never, speaking > now ? speaking : never);
    if (next != never && !has_reset_) connection.wake_after(next - now);
}

Time Speaker::read(TcpConnection& connection) {
    const Packet& received = connection.received();
    const std::uint64_t heard = consumed_ + received.size() + (connection.peer_closed() ? 1 : 0);
    if (heard > heard_) std::tie(heard_, heard_at_) = std::pair(heard, plan(now_));
    while (!received.empty()) {
        const Pause* pause = theirs_.pause_from(next_pause_);
        if (pause == nullptr || pause->offset > consumed_) {
            const std::size_t count =
                std::min(received.size(), pause == nullptr ? SIZE_MAX : pause->offset - consumed_);
            if (!is_answered_by_script_ && !difference_ && own_.unknown_bytes() == 0)
                compare(received, count);
            consumed_ += count;
            connection.consume(count);
            continue;
        }
        paused_at_ = paused_at_.value_or(now_);
        if (pause->length == never) return never;
        if (now_ < *paused_at_ + pause->length) return plan(*paused_at_ + pause->length);
        next_pause_ = pause->offset + 1;
        paused_at_.reset();
    }
    return now_;
}

void Speaker::compare(const Packet& received, std::size_t count) {
    Reader reader(received);
    for (std::uint64_t offset = consumed_; offset < consumed_ + count;) {
        const wire::Bytes bytes = reader.read_some(consumed_ + count - offset);
        if (const std::optional<std::uint64_t> at = theirs_.mismatch(offset, bytes))
            return note_difference(Difference::Kind::other_bytes, *at);
        offset += bytes.size();
    }
    if (theirs_.close && consumed_ + count > theirs_.size())
        note_difference(Difference::Kind::more_bytes, theirs_.size());
}

const Cue& Speaker::cue_of_their(std::uint64_t offset) const {
    if (const Piece* piece = theirs_.piece_at(offset)) return piece->cue;
    if (theirs_.close && offset < theirs_.end()) return *theirs_.close;
    return theirs_.reset ? *theirs_.reset : theirs_.close ? *theirs_.close : conversation_.opening;
}

void Speaker::note_difference(Difference::Kind kind, std::uint64_t offset) {
    if (!difference_ && conversation_.is_shown.device)
        difference_ = {kind,          {}, cue_of_their(offset).frame, offset, conversation_.opening.frame,
                       is_pipelining_};
}

void Speaker::note_own_turn() {
    wrote_at_ = plan(now_);
    due_.reset();
}

Time Speaker::write(TcpConnection& connection) {
    while (const Piece* piece = own_.piece_at(written_)) {
        const Time due = written_ == piece->offset ? await(piece->cue, connection) : now_;
        if (due > now_) return due;
        const wire::Bytes bytes = piece->from(written_);
        const std::size_t taken = *connection.send(bytes);
        if (taken != 0 && written_ == piece->offset && !piece->cue.continues)
            is_pipelining_ |= std::exchange(last_cue_, piece->cue.after) == piece->cue.after;
        written_ += taken;
        if (taken != 0) note_own_turn();
        if (taken < bytes.size()) return never;
    }
    return now_;
}

Time Speaker::end(TcpConnection& connection) {
    if (own_.close && !has_closed_) {
        if (const Time due = await(*own_.close, connection); due > now_) return due;
        has_closed_ = true;
        note_own_turn();
        connection.close();
    }
    if (!conversation_.is_over || acknowledged_ < written_) return never;
    if (own_.reset) {
        if (const Time due = await(*own_.reset, connection); due > now_) return due;
        has_reset_ = true;
        connection.abort();
        return now_;
    }
    const std::uint64_t before = shortfall_;
    const Time due = await_bytes(theirs_.end() + (theirs_.reset ? 1 : 0), connection);
    is_done_ = due <= now_;
    has_given_up_ |= is_done_ && (shortfall_ != before || !connection.peer_closed());
    return due;
}

Time Speaker::await(const Cue& cue, const TcpConnection& connection) {
    const std::uint64_t needed = std::min(cue.after, theirs_.end());
    if (const Time due = await_bytes(needed, connection); due > now_) return due;
    if (cue.continues) return now_;
    if (!due_) {
        const Time prompted_at =
            std::exchange(answered_, needed) < needed ? std::max(wrote_at_, heard_at_) : wrote_at_;
        due_ = plan(std::max(prompted_at + cue.delay, cue.time + schedule_.lag));
    }
    return *due_;
}

/// An application may have less to say than the captured device had. Once it has gone quiet, this goes on.
Time Speaker::await_bytes(std::uint64_t count, const TcpConnection& connection) {
    if (heard_ + shortfall_ >= count) return now_;
    const bool is_under_way =
        acknowledged_ < written_ || heard_ < expected_ || !connection.received().empty();
    if (is_answered_by_script_ || (is_under_way && !connection.peer_closed())) return never;
    const Cue& last = cue_of_their(count - 1);
    const bool has_answered = heard_at_ > wrote_at_;
    const Time patience = !has_answered ? patience_for_an_answer + last.delay
                          : difference_ ? Time{}
                                        : patience_for_the_rest;
    const Time deadline = std::max({heard_at_, wrote_at_, acknowledged_at_, last.time + schedule_.lag}) +
                          schedule_.echo_delay + patience;
    if (now_ < deadline && !connection.peer_closed()) return plan(deadline);
    const std::uint64_t bytes = heard_ - (connection.peer_closed() ? 1 : 0);
    note_difference(bytes < theirs_.size() ? Difference::Kind::fewer_bytes : Difference::Kind::other_ending,
                    bytes);
    shortfall_ = count - heard_;
    return now_;
}

}  // namespace pbufkit::app
