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

/// One capture allows several readings. Each action belongs to some of them.
namespace reading {
inline constexpr std::uint8_t floor = 1;     ///< Only what the wire proves.
inline constexpr std::uint8_t estimate = 2;  ///< The likeliest.
inline constexpr std::uint8_t cautious =
    4;  ///< The estimate's timing, with the costlier choice where two are likely.
inline constexpr std::uint8_t ceiling = 8;  ///< The worst that the options allow.
inline constexpr std::uint8_t likely = estimate | cautious;
inline constexpr std::uint8_t all = floor | likely | ceiling;
inline constexpr std::size_t count = 4;
}  // namespace reading

using StepId = std::uint64_t;
using BlockName = std::uint64_t;

struct Action {
    enum class Kind : std::uint8_t {
        allocate,
        hold,
        release,   ///< Of a block that is not there, it does nothing.
        transmit,  ///< Releases the block once `size` more bytes have left at the link rate.
    };

    Kind kind = Kind::release;
    std::uint8_t readings = reading::all;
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
    /// The readings in which actions release the buffers. In the others they go when the step ends.
    std::uint8_t keeps_buffers = 0;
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

    StepId add_step(const Flow& flow, std::size_t buffers = 0);
    /// A step that has left the window stands for the oldest that has not.
    Step& operator[](StepId step) { return steps_[std::max(step, first_) - first_]; }

    BlockName new_block() { return next_block_++; }
    void allocate(StepId step, std::uint8_t readings, BlockName block, Resource resource, Holder holder,
                  std::size_t size = 0);
    void hold(StepId step, std::uint8_t readings, BlockName block, Holder holder);
    void release(StepId step, std::uint8_t readings, BlockName block);
    void transmit(StepId step, std::uint8_t readings, BlockName block, std::size_t frame_length);
    /// A heap block that lives only until its frame has left.
    void send(StepId step, std::uint8_t readings, std::size_t size, std::size_t frame_length);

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
