#pragma once

#include <memory>

#include "analysis/excerpt.hpp"

namespace pbufkit::app {

/// All that was allocated at one moment.
struct Still {
    Time time{};
    std::uint64_t frame = 0;  ///< The last that had arrived.
    std::vector<TrackedBlock> blocks{};
    /// The resources that had too many blocks to list. Each entry stands for all of one holder and flow.
    std::vector<Resource> grouped{};
};

/// The fullest moment of each resource in each interval of a run, in bounded memory. When there are too many,
/// neighbours merge and each covers twice the time.
class Overview {
public:
    struct Fullest {
        std::size_t used = 0;
        Serial moment = 0;
        std::shared_ptr<const Still> still{};  ///< Null if nothing was used, and until `take_stills`.
        std::uint64_t failures = 0;            ///< In the whole interval.
    };
    using Interval = std::vector<Fullest>;  ///< By resource, up to the last that the run has used.

    void advance(Time now, Serial moment, const Tracker& tracker) {
        if (now >= next_interval_) begin_interval(now, moment, tracker);
    }
    /// `moment` is the one after the event, and `used` is what the event's resource then has in use.
    void add(const Event& event, Serial moment, std::size_t used);
    /// A copy at each new maximum would be quadratic, so they are made afterwards from the excerpt.
    void take_stills(const Excerpt& excerpt);

    [[nodiscard]] const std::vector<Interval>& intervals() const { return intervals_; }
    [[nodiscard]] Time interval_length() const { return length_; }

private:
    void begin_interval(Time now, Serial moment, const Tracker& tracker);
    void merge_neighbours();
    [[nodiscard]] std::size_t blocks_kept() const;

    std::vector<Interval> intervals_ = {Interval(detail::resource_count)};
    Time length_{1000};
    Time next_interval_ = length_;
    std::array<Serial, detail::most_resources> last_release_{};
};

}  // namespace pbufkit::app
