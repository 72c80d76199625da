#include "model/tcp_receive_model.hpp"

namespace pbufkit::app::lwip {
namespace {

/// lwIP acknowledges a lone segment at its next 250 ms tick, which is after Linux has sent it again.
constexpr Time longest_delayed_ack = std::chrono::milliseconds{280};
/// With ACKs missing from a capture, the oldest segments are forgotten.
constexpr std::size_t segments_remembered = 4096;

}  // namespace

std::vector<ReceiveModel::Buffer> ReceiveModel::take_buffers(StepId step, Position begin, Position end,
                                                             std::size_t headers) {
    const Target& target = history_.target;
    Step& frame = history_.script[step];
    frame.keeps_buffers = bound::all;
    std::vector<Buffer> buffers;
    for (std::uint32_t i = 0; i < frame.buffers; ++i) {
        const auto filled = static_cast<Position>((i + 1) * target.buffer_size) -
                            static_cast<Position>(headers + target.padding);
        buffers.push_back(
            {frame.first_buffer + i, std::clamp(begin + filled, std::min(begin + 1, end), end), step});
    }
    return buffers;
}

void ReceiveModel::deliver(StepId step, const std::vector<Buffer>& buffers) {
    for (Buffer buffer : buffers) {
        buffer.free_from = step;
        history_.script.release(step, bound::floor, buffer.name);
        history_.script.hold(step, bound::estimate, buffer.name, Holder::tcp_unread);
        likely_unread_.push_back(buffer);
        perhaps_unread_.push_back(buffer);
    }
    // More than a window cannot be unread, whatever the capture fails to show.
    const Position surely_read =
        received_ - std::max(largest_window_, static_cast<Position>(history_.target.window));
    for (; !likely_unread_.empty() && likely_unread_.front().end <= surely_read; likely_unread_.pop_front()) {
        history_.script.release(likely_unread_.front().free_from, bound::likely, likely_unread_.front().name);
    }
    for (; !perhaps_unread_.empty() && perhaps_unread_.front().end <= surely_read;
         perhaps_unread_.pop_front()) {
        history_.script.release(step, bound::ceiling, perhaps_unread_.front().name);
    }
}

void ReceiveModel::close_gaps(StepId step) {
    while (!out_of_order_.empty() && out_of_order_.begin()->first <= received_) {
        const Early early = std::move(out_of_order_.extract(out_of_order_.begin()).mapped());
        history_.script.release(step, bound::all, early.segment);
        received_ = std::max(received_, early.end);
        deliver(step, early.buffers);
    }
}

bool ReceiveModel::was_lost(const Unacknowledged& first) const {
    // A second segment in order would have been acknowledged at once.
    return repeated_acks_ != 0 || unacknowledged_.size() > 1 ||
           history_.script.now() - first.time > longest_delayed_ack;
}

/// What came after the lost segment waited for it, each with a TCP_SEG.
void ReceiveModel::queue_behind_gap(StepId step, Position gap_end) {
    Script& script = history_.script;
    const auto from =
        std::partition_point(unacknowledged_.begin(), unacknowledged_.end(),
                             [&](const auto& each) { return each.begin < std::max(gap_end, queued_until_); });
    for (auto each = from; each != unacknowledged_.end(); ++each) {
        each->segment = script.new_block();
        script.allocate(each->step, bound::all & ~bound::floor, each->segment, Resource::tcp_seg,
                        Holder::tcp_out_of_order);
    }
    queued_until_ = received_;
    for (auto buffer = likely_unread_.rbegin(); buffer != likely_unread_.rend() && buffer->end > gap_end;
         ++buffer) {
        script.hold(buffer->free_from, bound::estimate, buffer->name, Holder::tcp_out_of_order);
        buffer->free_from = step;
    }
}

/// The peer has sent again what the capture has shown already.
void ReceiveModel::on_repeated(StepId step, Position begin, Position end) {
    const auto first = std::partition_point(unacknowledged_.begin(), unacknowledged_.end(),
                                            [&](const auto& each) { return each.end <= begin; });
    if (first == unacknowledged_.end() || !was_lost(*first)) return;
    Observed& observed = history_.observed;
    observed.note(Sign::retransmission, history_.script.frame());
    history_.script.note_loss(first->step);
    // Closing a gap shuts the window for a moment even on a quick reader, so only a first loss tells.
    const bool is_first = begin >= std::exchange(recovers_until_, received_);
    if (is_first && unread_at_ack_ >= history_.target.tcp_mailbox) ++observed.losses_at_full_mailbox;
    if (repeated_acks_ != 0 && history_.target.queues_out_of_order) queue_behind_gap(step, end);
}

void ReceiveModel::on_acknowledged(StepId step, Position position, bool is_bare) {
    if (position <= acknowledged_) {
        if (is_bare && !unacknowledged_.empty()) ++repeated_acks_;
        return;
    }
    acknowledged_ = position;
    repeated_acks_ = 0;
    unread_at_ack_.reset();
    for (; !unacknowledged_.empty() && unacknowledged_.front().end <= position; unacknowledged_.pop_front()) {
        const Unacknowledged& done = unacknowledged_.front();
        if (done.segment != 0) history_.script.release(std::max(step, done.step), bound::all, done.segment);
    }
}

void ReceiveModel::count_unread(Position acknowledged, Position shown) {
    Observed& observed = history_.observed;
    observed.unread_segments = std::max(observed.unread_segments, unread_ends_.size());
    while (!unread_ends_.empty() && unread_ends_.front() <= shown) unread_ends_.pop_front();
    if (unread_at_ack_) return;
    unread_at_ack_ =
        std::upper_bound(unread_ends_.begin(), unread_ends_.end(), acknowledged) - unread_ends_.begin();
}

void ReceiveModel::take_in_order(StepId step, Position begin, Position end, std::size_t headers) {
    if (unacknowledged_.size() == segments_remembered)
        on_acknowledged(step, unacknowledged_.front().end, false);
    if (unread_ends_.size() == segments_remembered) unread_ends_.pop_front();
    unacknowledged_.push_back({begin, end, step, history_.script.now()});
    unread_ends_.push_back(end);
    std::size_t& flight = history_.observed.largest_peer_flight;
    flight = std::max(flight, static_cast<std::size_t>(end - unacknowledged_.front().begin));
    deliver(step, take_buffers(step, begin, end, headers));
}

void ReceiveModel::on_data(StepId step, Position begin, Position end, bool fin, std::size_t headers) {
    const Position limit =
        received_ + std::max(largest_window_, static_cast<Position>(history_.target.window));
    const Position after = end + (fin ? 1 : 0);
    if (begin < received_ && end > begin) on_repeated(step, begin, end);
    if (after <= received_ || begin >= limit) return;
    if (fin) fin_ = end;
    if (begin <= received_) {
        const bool has_news = end > received_;
        received_ = after;
        if (has_news) take_in_order(step, begin, end, headers);
        return close_gaps(step);
    }
    const auto next = out_of_order_.upper_bound(begin);
    if (out_of_order_.empty()) history_.observed.note(Sign::retransmission, history_.script.frame());
    const bool is_known = next != out_of_order_.begin() &&
                          (std::prev(next)->second.end >= after || std::prev(next)->first == begin);
    if (is_known || !history_.target.queues_out_of_order) return;
    const Early& early =
        out_of_order_[begin] = {after, history_.script.new_block(), take_buffers(step, begin, end, headers)};
    history_.script.allocate(step, bound::all, early.segment, Resource::tcp_seg, Holder::tcp_out_of_order);
    for (const Buffer& buffer : early.buffers) {
        history_.script.hold(step, bound::estimate, buffer.name, Holder::tcp_out_of_order);
    }
}

void ReceiveModel::catch_up(StepId step, Position position) {
    received_ = std::max(received_, position);
    close_gaps(step);
}

/// lwIP moves the window's right edge only once a whole `stride` has been read, so the application has read
/// at least `shown` and less than a stride more.
/// A buffer below that was freed as early as it can have been: on arrival or, for an echo, once the send
/// buffer had room for its bytes. One that is acknowledged and lies beyond it is proven to be held still.
void ReceiveModel::on_window(const Moment& moment, Position acknowledged, Position window, bool carries_data,
                             Position sent) {
    largest_window_ = std::max(largest_window_, window);
    const Position shown = acknowledged + window - largest_window_;
    const Position stride =
        std::max<Position>(std::min(largest_window_ / 2, static_cast<Position>(history_.target.mss)), 1);
    count_unread(acknowledged, shown);
    if (shown > history_.room_until(history_.moments.back()) + 1) history_.passes_data_on = false;
    const bool waits_for_room = history_.passes_data_on && sent != 0;
    const auto has_room = [&](const Moment& then, const Buffer& buffer) {
        return !waits_for_room || history_.room_until(then) >= buffer.end;
    };

    for (; !likely_unread_.empty(); likely_unread_.pop_front()) {
        const Buffer& buffer = likely_unread_.front();
        if (buffer.end > acknowledged || buffer.end >= shown + stride || !has_room(moment, buffer)) break;
        const Moment& read = history_.first_from(buffer.free_from, moment,
                                                 [&](const Moment& then) { return has_room(then, buffer); });
        history_.script.release(std::max(read.step, buffer.free_from), bound::likely, buffer.name);
    }
    for (Buffer& buffer : likely_unread_) {
        if (buffer.end > acknowledged) break;
        buffer.free_from = std::max(buffer.free_from, moment.step);
        buffer.is_proven_held = true;
    }
    // An answer shows that its request has been read, even where the window does not.
    const Position answered =
        !carries_data ? shown : std::min(history_.passes_data_on ? sent : acknowledged, shown + stride - 1);
    for (; !perhaps_unread_.empty() && perhaps_unread_.front().end <= std::max(shown, answered);
         perhaps_unread_.pop_front()) {
        history_.script.release(std::max(moment.step, perhaps_unread_.front().free_from), bound::ceiling,
                                perhaps_unread_.front().name);
    }
}

void ReceiveModel::close(std::optional<StepId> step) {
    Script& script = history_.script;
    for (const Buffer& buffer : std::exchange(likely_unread_, {})) {
        if (step || !buffer.is_proven_held) {
            script.release(buffer.is_proven_held ? *step : buffer.free_from, bound::likely, buffer.name);
        }
    }
    if (!step) return;
    on_acknowledged(*step, INT64_MAX, false);
    for (const Buffer& buffer : std::exchange(perhaps_unread_, {})) {
        script.release(*step, bound::ceiling, buffer.name);
    }
    for (const auto& [begin, early] : std::exchange(out_of_order_, {})) {
        script.release(*step, bound::all, early.segment);
        for (const Buffer& buffer : early.buffers) script.release(*step, bound::all, buffer.name);
    }
}

}  // namespace pbufkit::app::lwip
