#include "capture/transcriber.hpp"

#include <algorithm>

namespace pbufkit::app {
namespace {

using namespace std::chrono_literals;
namespace tcp_flag = wire::tcp_flag;

/// A capture may miss frames, but a jump beyond this is another connection.
constexpr std::int64_t widest_gap = 16 << 20;
/// No stack delays an ACK by less, so a quicker one shows the round trip.
constexpr Time shortest_ack_delay = 40ms;
constexpr std::size_t most_option_bytes = 40;
constexpr std::uint8_t window_scale_option = 3;
constexpr std::uint8_t largest_scale = 14;

/// This option has no data, so only its place tells whether it was found.
bool offers_sack(wire::Bytes options) {
    constexpr std::uint8_t sack_permitted = 4;
    return wire::find_tcp_option(options, sack_permitted).data() != nullptr;
}

std::uint64_t not_negative(std::int64_t offset) {
    return static_cast<std::uint64_t>(std::max<std::int64_t>(offset, 0));
}

}  // namespace

std::int64_t Transcriber::offset_of(Side side, wire::Sequence sequence) const {
    const std::uint64_t size = conversation_->sent[side].size();
    const auto ahead = static_cast<std::int32_t>(sequence - states_[side].base.value_or(sequence) - size);
    return static_cast<std::int64_t>(size) + ahead;
}

bool Transcriber::is_near(Side side, wire::Sequence sequence) const {
    return std::abs(offset_of(side, sequence) -
                    static_cast<std::int64_t>(conversation_->sent[side].size())) <= widest_gap;
}

bool Transcriber::fits(const CapturedSegment& segment) const {
    const wire::TcpHeader& header = segment.header;
    if (segment.has(tcp_flag::rst)) return true;
    if (segment.has(tcp_flag::syn)) {
        const bool is_repeated = states_[segment.from].base == header.sequence + 1;
        const bool is_answer = segment.has(tcp_flag::ack) && !conversation_->is_established;
        return !conversation_->is_over && (is_repeated || is_answer);
    }
    const Stream& stream = conversation_->sent[segment.from];
    const bool goes_on_after_its_reset =
        stream.reset && segment.size != 0 &&
        not_negative(offset_of(segment.from, header.sequence)) >= stream.size();
    return !goes_on_after_its_reset && is_near(segment.from, header.sequence) &&
           (!segment.has(tcp_flag::ack) || is_near(other_than(segment.from), header.acknowledgment));
}

void Transcriber::add(const CapturedSegment& segment) {
    Conversation& conversation = *conversation_;
    const wire::TcpHeader& header = segment.header;
    if (segment.has(tcp_flag::rst)) {
        if (conversation.is_over || !is_near(segment.from, header.sequence)) return;
        stream_of(segment.from).reset = next_cue(segment, stream_of(other_than(segment.from)).end());
        return finish(segment.time);
    }
    conversation.is_shown[segment.from] = true;
    if (segment.has(tcp_flag::syn)) add_syn(segment);
    std::optional<wire::Sequence>& base = states_[segment.from].base;
    base = base.value_or(header.sequence);
    const std::int64_t offset =
        offset_of(segment.from, header.sequence + (segment.has(tcp_flag::syn) ? 1 : 0));

    if (!conversation.is_over && segment.has(tcp_flag::ack)) add_acknowledgment(segment);
    if (segment.size != 0) add_data(segment, offset);
    if (!conversation.is_over && segment.has(tcp_flag::fin))
        add_fin(segment, offset + static_cast<std::int64_t>(segment.size));
    if (conversation.has_ended()) finish(segment.time);
}

void Transcriber::add_syn(const CapturedSegment& segment) {
    Conversation& conversation = *conversation_;
    if (conversation.is_established) return;
    const bool is_answer = segment.has(tcp_flag::ack);
    if (!is_answer || !conversation.shows_opening) {
        conversation.opener = is_answer ? other_than(segment.from) : segment.from;
        conversation.opening = {segment.frame, segment.time};
        conversation.shows_opening = true;
    }
    State& state = states_[segment.from];
    const wire::Bytes scale = wire::find_tcp_option(segment.options, window_scale_option);
    state.base = segment.header.sequence + 1;
    state.has_sent_syn = true;
    state.timed_at = state.wrote_at = segment.time;
    state.mss = segment.header.mss != 0               ? segment.header.mss
                : conversation.envelope.peer.mapped() ? 536
                                                      : 1220;
    if (scale.size() == 1) state.scale = std::min(wire::get8(scale.data()), largest_scale);
    if (!state.scale) state.largest_window = segment.header.window;
    if (segment.from != Side::peer) return;
    conversation.peer_mss = detail::u16(state.mss);
    conversation.peer_window = segment.header.window;
    conversation.peer_offers_sack = offers_sack(segment.options);
}

void Transcriber::add_acknowledgment(const CapturedSegment& segment) {
    const Side sender = other_than(segment.from);
    std::optional<wire::Sequence>& base = states_[sender].base;
    base = base.value_or(segment.header.acknowledgment);
    conversation_->is_established |= !segment.has(tcp_flag::syn);

    const std::uint64_t heard = not_negative(offset_of(sender, segment.header.acknowledgment));
    measure_latency(segment, heard);
    if (heard > stream_of(sender).size() && !stream_of(sender).close) infer_unseen_bytes(segment, heard);
    State& state = states_[segment.from];
    if (heard < state.heard) return;  // It was overtaken.
    if (heard > state.heard) state.made_room_at = segment.time;
    state.heard = std::min(heard, stream_of(sender).end());
    if (!segment.has(tcp_flag::syn)) add_window(segment);
}

void Transcriber::infer_unseen_bytes(const CapturedSegment& acknowledgment, std::uint64_t heard) {
    const Side sender = other_than(acknowledgment.from);
    Stream& stream = stream_of(sender);
    const Stream& opposite = stream_of(acknowledgment.from);
    const Cue cue{acknowledgment.frame, acknowledgment.time - conversation_->round_trip.value_or(Time{}),
                  std::min(opposite.size(),
                           not_negative(offset_of(acknowledgment.from, acknowledgment.header.sequence)))};
    const bool is_closing = opposite.close || acknowledgment.has(tcp_flag::fin);
    if (is_closing && heard == stream.size() + 1) {
        stream.close = cue;
    } else {
        stream.extend(heard - stream.size(), cue);
    }
}

void Transcriber::measure_latency(const CapturedSegment& segment, std::uint64_t heard) {
    State& own = states_[segment.from];
    State& other = states_[other_than(segment.from)];
    // With one direction only, the opener's first ACK comes a whole round trip after its SYN.
    State& timer = other.has_sent_syn || !own.has_sent_syn || segment.has(tcp_flag::syn) ? other : own;
    if (timer.timed_at == never || heard < timer.timed || (&timer == &own && own.timed != 0)) return;
    const Time latency = segment.time - std::exchange(timer.timed_at, never);
    const bool is_handshake = timer.timed == 0;
    if (!is_handshake && !own.latency && latency >= shortest_ack_delay) return;
    own.latency = std::min(latency, own.latency.value_or(never));
    conversation_->round_trip = *own.latency + other.latency.value_or(Time{});
}

/// What a side has read is its window's right edge, less its whole buffer. Stacks put off small updates, so
/// only a window that has lost half its size shows a slow reader.
void Transcriber::add_window(const CapturedSegment& segment) {
    State& state = states_[segment.from];
    const State& other = states_[other_than(segment.from)];
    const bool scales = state.scale && (other.scale || !other.has_sent_syn);
    const std::uint64_t window = std::uint64_t{segment.header.window} << (scales ? *state.scale : 0);
    state.largest_window = std::max(state.largest_window, window);
    if (segment.from == Side::peer && state.has_sent_syn) {
        conversation_->peer_window = detail::u16(std::min<std::uint64_t>(state.largest_window, UINT16_MAX));
    }
    if (state.heard + window > state.edge) state.made_room_at = segment.time;
    state.edge = std::max(state.edge, state.heard + window);

    Stream& stream = stream_of(other_than(segment.from));
    if (state.edge > state.read + state.largest_window) {
        if (std::exchange(state.is_pausing, false)) stream.end_pause(segment.time - state.read_at);
        state.read = state.edge - state.largest_window;
        state.read_at = segment.time;
    }
    if (state.is_pausing || 2 * window >= state.largest_window) return;
    const Piece* first_unread = stream.piece_at(state.read);
    state.read_at = std::max(state.read_at, first_unread != nullptr ? first_unread->cue.time : segment.time);
    state.is_pausing = true;
    stream.begin_pause(state.read);
}

Cue Transcriber::next_cue(const CapturedSegment& segment, std::uint64_t after) {
    State& state = states_[segment.from];
    const Stream& heard = stream_of(other_than(segment.from));
    const Time latency = state.latency.value_or(Time{});
    Cue cue{segment.frame, segment.time, after};
    Time prompted_at = state.wrote_at;
    if (after == state.wrote_after) {
        const Time unblocked_at = std::max(state.wrote_at, states_[other_than(segment.from)].made_room_at);
        cue.continues = state.is_held_back && segment.time - unblocked_at <= 1ms + latency * 3 / 2;
    } else {
        const Piece* last = heard.piece_at(after - 1);
        const Time said_at = last != nullptr ? last->cue.time
                             : heard.close   ? heard.close->time
                                             : segment.time;
        prompted_at = std::max(prompted_at, said_at + latency);
    }
    cue.delay = std::max(segment.time - std::max(prompted_at, conversation_->opening.time), Time{});
    state.wrote_at = segment.time;
    state.wrote_after = after;
    return cue;
}

void Transcriber::add_data(const CapturedSegment& segment, std::int64_t offset) {
    Stream& stream = stream_of(segment.from);
    State& state = states_[segment.from];
    const State& other = states_[other_than(segment.from)];
    const std::uint64_t end = not_negative(offset + static_cast<std::int64_t>(segment.size));
    if (end > stream.size() && !stream.close && !conversation_->is_over) {
        stream.extend(end - stream.size(), next_cue(segment, state.heard));
        const std::size_t mss = std::min(state.mss, other.mss);
        const bool fills_window = other.edge != 0 && end + mss > other.edge;
        state.is_held_back = segment.size + most_option_bytes >= mss || fills_window;
        if (state.timed_at == never || state.timed == 0)
            std::tie(state.timed, state.timed_at) = std::pair(end, segment.time);
    }
    const std::size_t before_the_capture = std::min<std::size_t>(not_negative(-offset), segment.known.size());
    stream.fill(not_negative(offset), segment.known.subspan(before_the_capture));
}

void Transcriber::add_fin(const CapturedSegment& segment, std::int64_t offset) {
    Stream& stream = stream_of(segment.from);
    if (stream.close) return;
    const std::uint64_t size = not_negative(offset);
    if (size + 1 == stream.size()) stream.retract();
    if (size > stream.size())
        stream.extend(size - stream.size(), next_cue(segment, states_[segment.from].heard));
    states_[segment.from].is_held_back |= segment.size != 0;  // It came with the last write.
    stream.close = next_cue(segment, states_[segment.from].heard);
}

void Transcriber::finish(Time now) {
    conversation_->is_over = true;
    for (const Side side : {Side::peer, Side::device}) {
        State& state = states_[side];
        if (std::exchange(state.is_pausing, false))
            stream_of(other_than(side)).end_pause(now - state.read_at);
    }
}

}  // namespace pbufkit::app
