#include "model/script_runner.hpp"

#include "support/interrupt.hpp"

namespace pbufkit::app::lwip {
namespace {

/// A queue this long never drains: the device is slower than the capture, and more of it would tell nothing.
constexpr std::size_t longest_queue = 100'000;

}  // namespace

ScriptRunner::ScriptRunner(Bounds one_bound, const Options& options, const Target& target,
                           const detail::DeviceConfig& device, Recorder* recorder)
    : bound_(one_bound),
      timing_(device),
      incoming_wire_(device),
      target_(target),
      recorder_(recorder),
      memory_(options, target, recorder) {
    for (std::size_t i = 0; i < device.rx_ring; ++i) {
        memory_.allocate(~BlockName{i}, Resource::pbuf_pool, Holder::rx_ring, 0, {});
    }
}

void ScriptRunner::set_clock(Time now) {
    now_ = std::max(now_, now);
    if (recorder_ != nullptr) recorder_->set_clock(now_);
}

void ScriptRunner::set_moment(Time now, const Step& step) {
    set_clock(now);
    if (recorder_ != nullptr) recorder_->set_frame(step.frame, step.flow);
}

void ScriptRunner::count_losses(const Step& step) {
    const auto is_loss = [](const Action& action) { return action.kind == Action::Kind::lose; };
    if (std::ranges::none_of(step.actions, is_loss)) return;
    if (frames_waiting_ >= target_.input_queue) ++input_.losses_when_full;
    if (!memory_.has_room(Resource::pbuf_pool, step.buffers)) ++input_.losses_at_empty_pool;
}

/// A capture on the peer shows a burst as fast as it was queued there. The estimate spaces it as the link
/// does.
void ScriptRunner::add(const Step& step) {
    const Time arrival = bound_ == bound::estimate ? incoming_wire_.next_on_wire(step.time) : step.time;
    incoming_wire_.departure(step.time, step.length);
    run_until(waiting_.size() < longest_queue ? arrival : waiting_.front().first);
    set_moment(arrival, step);
    count_losses(step);
    const bool is_new_frame = recorder_ != nullptr && step.frame > std::exchange(last_frame_, step.frame);
    if (is_new_frame) recorder_->begin_arrival(step.frame, step.flow, 0);
    for (std::uint32_t i = 0; i < step.buffers; ++i) {
        memory_.allocate(step.first_buffer + i, Resource::pbuf_pool, Holder::rx_queue, 0, step.flow);
    }
    if (is_new_frame) recorder_->end_arrival();
    const Time due = step.buffers != 0 ? timing_.hand_over(now_) : timing_.next_turn(now_);
    if (step.buffers != 0) input_.longest = std::max(input_.longest, ++frames_waiting_);
    if (waiting_.empty() && due == now_) return perform(step);
    waiting_.emplace_back(due, step);
}

void ScriptRunner::finish() {
    while (!waiting_.empty()) {
        stop_if_interrupted();
        run_until(waiting_.front().first);
    }
    run_until(never);
}

void ScriptRunner::run_until(Time now) {
    for (;;) {
        const Time hand_over = waiting_.empty() ? never : waiting_.front().first;
        if (!leaving_.empty() && leaving_.front().first <= std::min(hand_over, now)) {
            set_clock(leaving_.front().first);
            is_leaving_.erase(leaving_.front().second);
            memory_.release(leaving_.front().second);
            leaving_.pop_front();
        } else if (!waiting_.empty() && hand_over <= now) {
            set_moment(hand_over, waiting_.front().second);
            perform(waiting_.front().second);
            waiting_.pop_front();
        } else {
            return;
        }
    }
}

void ScriptRunner::perform(const Step& step) {
    if (step.buffers != 0) --frames_waiting_;
    for (const Action& action : step.actions) {
        if ((action.bounds & bound_) != 0) perform(action, step);
    }
    if ((step.keeps_buffers & bound_) != 0) return;
    for (BlockName buffer = step.first_buffer; buffer != step.first_buffer + step.buffers; ++buffer) {
        if (!is_leaving_.contains(buffer)) memory_.release(buffer);
    }
}

void ScriptRunner::perform(const Action& action, const Step& step) {
    switch (action.kind) {
        case Action::Kind::allocate:
            return memory_.allocate(action.block, action.resource, action.holder, action.size, step.flow);
        case Action::Kind::hold: return memory_.hold(action.block, action.holder);
        case Action::Kind::release:
            if (!is_leaving_.contains(action.block)) memory_.release(action.block);
            return;
        case Action::Kind::lose: return;
        case Action::Kind::transmit: break;
    }
    // A driver whose ring is full makes the sender wait.
    const bool is_full = leaving_.size() == (target_.tx_ring == 0 ? longest_queue : target_.tx_ring);
    if (timing_.sends_at_once() || is_full) return memory_.release(action.block);
    const Time departure = timing_.departure(now_, action.size);
    if (!memory_.has(action.block)) return;
    memory_.hold(action.block, Holder::tx_queue);
    leaving_.emplace_back(departure, action.block);
    is_leaving_.insert(action.block);
}

}  // namespace pbufkit::app::lwip
