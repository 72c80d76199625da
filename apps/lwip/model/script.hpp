// The allocations that lwIP made, as a list of steps.
//
// A device handles its frames in the order in which they arrive, so each received frame is a step, in the
// capture's order. What the device did in a step shows only later, in what it sends. So steps wait in a
// window, where actions are added to them in hindsight, and are carried out when they leave it.
#pragma once

#include <deque>
#include <functional>
#include <vector>

#include "pbufkit/mem/holder.hpp"
#include "pbufkit/stack/time.hpp"

namespace pbufkit::app::lwip {

/// A capture does not show everything that lwIP allocated, so the model is run four times, from the least
/// that the device can have held to the most. Each action names the runs in which it takes place.
using Bounds = std::uint8_t;
namespace bound {
/// Only what the wire proves.
inline constexpr Bounds floor = 1;
/// The likeliest course of events.
inline constexpr Bounds estimate = 2;
/// Like the estimate, but where two explanations fit the wire equally well, the one that takes more memory.
inline constexpr Bounds cautious = 4;
/// The worst that the options allow.
inline constexpr Bounds ceiling = 8;
inline constexpr Bounds likely = estimate | cautious;
inline constexpr Bounds all = floor | likely | ceiling;
}  // namespace bound

using StepId = std::uint64_t;
using BlockName = std::uint64_t;

struct Action {
    enum class Kind : std::uint8_t {
        allocate,
        hold,
        release,   ///< Of a block that is not there, it does nothing.
        lose,      ///< The step's frame turns out not to have been taken in.
        transmit,  ///< Releases the block once `size` more bytes have left at the link rate.
    };

    Kind kind = Kind::release;
    Bounds bounds = bound::all;
    Resource resource = Resource::heap;
    Holder holder = Holder::stack;
    std::uint32_t size = 0;
    BlockName block = 0;
};

struct Step {
    Time time{};
    std::uint64_t frame = 0;
    Flow flow;
    BlockName first_buffer = 0;
    std::uint32_t buffers = 0;  ///< 0 for a step that a timer or the application began.
    std::uint32_t length = 0;   ///< Of the frame.
    /// The bounds under which actions release the buffers. Under the others they go when the step ends.
    Bounds keeps_buffers = 0;
    std::vector<Action> actions{};
};

class Script {
public:
    explicit Script(std::function<void(Step&&)> perform) : perform_(std::move(perform)) {}

    /// Steps from now on carry this time and frame number.
    void set_moment(Time now, std::uint64_t frame) {
        now_ = now;
        frame_ = frame;
    }
    [[nodiscard]] Time now() const { return now_; }
    [[nodiscard]] std::uint64_t frame() const { return frame_; }

    StepId add_step(const Flow& flow, std::size_t buffers = 0, std::size_t length = 0);
    /// A step that has left the window stands for the oldest that has not.
    Step& operator[](StepId step) { return steps_[std::max(step, first_) - first_]; }

    BlockName new_block() { return next_block_++; }
    void allocate(StepId step, Bounds bounds, BlockName block, Resource resource, Holder holder,
                  std::size_t size = 0);
    void hold(StepId step, Bounds bounds, BlockName block, Holder holder);
    void release(StepId step, Bounds bounds, BlockName block);
    void transmit(StepId step, Bounds bounds, BlockName block, std::size_t frame_length);
    void note_loss(StepId step) { (*this)[step].actions.push_back({.kind = Action::Kind::lose}); }
    /// A heap block that lives only until its frame has left.
    void send(StepId step, Bounds bounds, std::size_t size, std::size_t frame_length);

    /// Carries out the steps that still wait. Ctrl-C ends that with a `Failure`.
    void finish();

private:
    void perform_oldest();

    std::function<void(Step&&)> perform_;
    std::deque<Step> steps_;
    StepId first_ = 0;
    BlockName next_block_ = 1;
    Time now_{};
    std::uint64_t frame_ = 0;
};

}  // namespace pbufkit::app::lwip
