#pragma once

#include <array>
#include <vector>

#include "pbufkit/mem/tracker.hpp"
#include "pbufkit/stack/time.hpp"

namespace pbufkit::app {

/// Occupancy over a run of any length, in bounded memory. When the samples run out, neighbours merge and each
/// covers twice the time. A sample keeps its interval's fullest moment, so a brief spike survives.
class Timeline {
public:
    static constexpr std::size_t max_samples = 400;

    struct Level {
        std::size_t used = 0;
        std::array<std::uint32_t, detail::holder_count> by_holder{};
    };

    struct Sample {
        Level heap;
        Level pool;
        std::uint64_t frame = 0;  ///< The last that had arrived when the interval began.
        std::uint64_t failures = 0;
    };

    void advance(Time now, std::uint64_t frame, const Tracker& tracker);
    /// A block was allocated, or has changed hands.
    void on_change(Resource resource, const Tracker& tracker);
    void on_failure() { ++samples_.back().failures; }

    [[nodiscard]] const std::vector<Sample>& samples() const { return samples_; }
    [[nodiscard]] Time interval() const { return interval_; }

private:
    void halve_samples();

    std::vector<Sample> samples_ = std::vector<Sample>(1);
    Time interval_{1000};
};

std::string to_csv(const Timeline& timeline);

}  // namespace pbufkit::app
