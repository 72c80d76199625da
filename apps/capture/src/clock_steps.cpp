#include "capture/clock_steps.hpp"

#include <fmt/format.h>

#include "pbufkit/netif/record.hpp"
#include "support/units.hpp"

namespace pbufkit::app {

void ClockSteps::follow(Time stamp, Time gap, std::uint64_t number) {
    if (gap < -jitter) {
        const Step step{number, stamp - gap, -gap, shift_};
        if (steps_++ == 0) first_step_ = step;
        last_step_ = step;
        // The true gap is unknown, and the one before is the best guess.
        const Time guess = std::min(last_gap_, step.size);
        shift_ += std::min(step.size + guess, netif::end_of_time - shift_);
    } else if (last_step_ && stamp >= last_step_->from) {
        // A jump back to the old clock means a stray stamp, or two clocks in a merged file. No time passed.
        if (gap > last_step_->size / 2) shift_ = last_step_->shift_before;
        last_step_.reset();
    }
}

std::optional<std::string> ClockSteps::warning() const {
    if (steps_ == 0) return std::nullopt;
    return fmt::format(
        "The capture's clock steps back {} at frame {}{}. The frames after a step keep their spacing.",
        approximately(first_step_.size), first_step_.frame,
        steps_ == 1 ? "" : fmt::format(", and {} more", plural(steps_ - 1, "time")));
}

}  // namespace pbufkit::app
