#pragma once

#include "model/model_memory.hpp"
#include "pbufkit/netif/detail/device_timing.hpp"

namespace pbufkit::app::lwip {

/// The frames that waited for the processor, and what those that were lost found when they came.
struct InputQueue {
    std::size_t longest = 0;
    std::uint64_t losses_when_full = 0;
    std::uint64_t losses_at_empty_pool = 0;
};

/// Carries out the steps of a script under one bound, with the device model's queueing: a frame takes its
/// buffers when it arrives and is handled in its turn, and a reply keeps its memory until it has left.
class ScriptRunner {
public:
    ScriptRunner(Bounds one_bound, const Options& options, const Target& target,
                 const detail::DeviceConfig& device, Recorder* recorder);

    void add(const Step& step);
    /// Handles the frames that still wait. Ctrl-C ends that with a `Failure`.
    void finish();
    [[nodiscard]] const Peaks& peaks() const { return memory_.peaks(); }
    [[nodiscard]] const InputQueue& input_queue() const { return input_; }

private:
    void set_clock(Time now);
    void set_moment(Time now, const Step& step);
    void run_until(Time now);
    void count_losses(const Step& step);
    void perform(const Step& step);
    void perform(const Action& action, const Step& step);

    Bounds bound_;
    detail::DeviceTiming timing_;
    detail::DeviceTiming incoming_wire_;
    const Target& target_;
    InputQueue input_;
    std::size_t frames_waiting_ = 0;
    Recorder* recorder_;
    ModelMemory memory_;
    std::deque<std::pair<Time, Step>> waiting_;
    std::deque<std::pair<Time, BlockName>> leaving_;
    std::set<BlockName> is_leaving_;
    Time now_{};
    std::uint64_t last_frame_ = 0;
};

}  // namespace pbufkit::app::lwip
