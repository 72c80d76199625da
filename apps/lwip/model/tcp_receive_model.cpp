#include "lwip/model/tcp_receive_model.hpp"

namespace pbufkit::app::lwip {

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

void ReceiveModel::on_data(StepId step, Position begin, Position end, bool fin, std::size_t headers) {
    const Position limit =
        received_ + std::max(largest_window_, static_cast<Position>(history_.target.window));
    const Position after = end + (fin ? 1 : 0);
    if (after <= received_ || begin >= limit) return;
    if (fin) fin_ = end;
    if (begin <= received_) {
        const bool has_news = end > received_;
        received_ = after;
        if (has_news) deliver(step, take_buffers(step, begin, end, headers));
        return close_gaps(step);
    }
    const auto next = out_of_order_.upper_bound(begin);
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
    for (const Buffer& buffer : std::exchange(perhaps_unread_, {})) {
        script.release(*step, bound::ceiling, buffer.name);
    }
    for (const auto& [begin, early] : std::exchange(out_of_order_, {})) {
        script.release(*step, bound::all, early.segment);
        for (const Buffer& buffer : early.buffers) script.release(*step, bound::all, buffer.name);
    }
}

}  // namespace pbufkit::app::lwip
