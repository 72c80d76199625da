#pragma once

#include <optional>
#include <string>

#include "pbufkit/stack/time.hpp"

namespace pbufkit::app {

/// Takes the backward steps out of a capture's time stamps. Left in, a step of half a second would make all
/// the frames of the next half second arrive at once.
class ClockSteps {
public:
    /// The stamp of record `number` on a clock that did not step.
    Time correct(Time stamp, std::uint64_t number) {
        const Time gap = stamp - previous_.value_or(stamp);
        if (gap < -jitter || last_step_) follow(stamp, gap, number);
        if (gap > Time{}) last_gap_ = gap;
        previous_ = stamp;
        return stamp + shift_;
    }

    [[nodiscard]] std::optional<std::string> warning() const;

private:
    /// Stamps from several cores or queues are slightly out of order. Such frames did come together.
    static constexpr Time jitter = std::chrono::milliseconds{1};

    struct Step {
        std::uint64_t frame = 0;
        Time from{};
        Time size{};
        Time shift_before{};
    };

    void follow(Time stamp, Time gap, std::uint64_t number);

    std::optional<Time> previous_;
    Time last_gap_{};
    Time shift_{};
    Step first_step_;
    std::optional<Step> last_step_;
    std::uint64_t steps_ = 0;
};

}  // namespace pbufkit::app
