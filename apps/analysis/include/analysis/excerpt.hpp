// A stretch of a run in full detail: what was allocated at its start, and everything that happened then.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "analysis/running_shares.hpp"
#include "pbufkit/mem/tracker.hpp"
#include "pbufkit/stack/time.hpp"

namespace pbufkit::app {

struct Event {
    enum class Kind : std::uint8_t {
        arrival,   ///< `frame` comes in. `amount` is its length, or 0 if that is unknown.
        arrived,   ///< It has taken its buffers, or found none.
        fate,      ///< Of `frame`. `index` is a `Fate`.
        allocate,  ///< For `frame`.
        change,    ///< Of a block's holder, flow or size.
        release,
        failure,  ///< While `frame` was arriving or being handled. `index` is the `Shortage`.
    };

    Time time{};
    std::uint64_t frame = 0;
    Flow flow{};
    std::uint32_t index = 0;  ///< Of the block.
    std::uint32_t amount = 0;
    Kind kind = Kind::arrival;
    Resource resource = Resource::heap;
    Holder holder = Holder::application;
};

/// Names a moment of a run by the number of events before it. Many moments may have the same time.
using Serial = std::uint64_t;

struct Excerpt {
    Serial first = 0;
    Time begin{};
    Time end{};
    std::uint64_t frame = 0;  ///< The last that had arrived at the start.
    std::vector<TrackedBlock> blocks{};
    std::vector<Event> events{};
    bool has_failure = false;

    [[nodiscard]] Serial last() const { return first + events.size(); }
};

/// Plays an excerpt forwards.
class Playback {
public:
    explicit Playback(const Excerpt& excerpt);

    void advance_to(Serial moment);

    [[nodiscard]] Time time() const { return time_; }
    [[nodiscard]] std::uint64_t frame() const { return frame_; }
    [[nodiscard]] std::size_t count(Resource resource) const {
        return live_[static_cast<std::size_t>(resource)].size();
    }
    [[nodiscard]] std::vector<TrackedBlock> blocks(Resource resource) const;
    /// Only the first call for a resource visits its blocks.
    std::vector<HolderShare> shares(Resource resource);

private:
    void apply(const Event& event);

    const Excerpt& excerpt_;
    std::size_t played_ = 0;
    Time time_;
    std::uint64_t frame_;
    std::array<std::map<std::uint32_t, TrackedBlock>, detail::most_resources> live_;
    std::array<std::optional<RunningShares>, detail::most_resources> shares_;
};

}  // namespace pbufkit::app
