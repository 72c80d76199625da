// What a page needs to show any moment of a run, in bounded memory: full detail around the first failures,
// the jams and the peaks, the fullest moments elsewhere, and the blocks that stayed longest.
#pragma once

#include <optional>

#include "analysis/overview.hpp"

namespace pbufkit::app {

struct Landmark {
    enum class Kind : std::uint8_t { first_failure, jam, peak };

    Kind kind = Kind::peak;
    Resource resource = Resource::heap;
    Serial moment = 0;
    Time time{};
    std::uint64_t frame = 0;
};

struct Life {
    TrackedBlock block;  ///< As it was at its end.
    Time length{};
    bool was_released = true;
};

class History {
public:
    void advance(Time now, const Tracker& tracker);
    /// Called once `tracker` knows of the event, except for a release.
    void add(Event event, const Tracker& tracker);
    void end_life(const TrackedBlock& block, bool was_released = true);
    /// The device has stopped hearing. Only time will tell whether that is a jam.
    void suspect_jam(std::uint64_t frame);
    void confirm_jam();
    void finish(const Tracker& tracker);

    [[nodiscard]] Time duration() const { return now_; }
    /// Those that matter most come first.
    [[nodiscard]] const std::vector<Excerpt>& excerpts() const { return excerpts_; }
    [[nodiscard]] bool has_every_excerpt() const { return !has_dropped_; }
    [[nodiscard]] const Overview& overview() const { return overview_; }
    /// First failures, then jams, then peaks.
    [[nodiscard]] std::vector<Landmark> landmarks() const;
    [[nodiscard]] const std::vector<Life>& longest_lives(Resource resource) const {
        return longest_[static_cast<std::size_t>(resource)];
    }

private:
    void begin_excerpt(const Tracker& tracker);
    void end_excerpt();

    Time now_{};
    std::uint64_t frame_ = 0;
    Excerpt open_;
    std::vector<Excerpt> excerpts_;
    bool has_dropped_ = false;
    Overview overview_;
    std::vector<Landmark> first_failures_;
    std::vector<Landmark> jams_;
    std::optional<Landmark> suspected_jam_;
    std::array<Landmark, detail::most_resources> peaks_{};
    std::array<std::size_t, detail::most_resources> most_used_{};
    std::array<std::vector<Life>, detail::most_resources> longest_;  // Heaps, with the shortest on top.
};

}  // namespace pbufkit::app
