#pragma once

#include <functional>

#include "analysis/findings.hpp"

namespace pbufkit::app {

/// Turns allocation events into a `MemoryReport`.
class Recorder final : public Tracker {
public:
    explicit Recorder(bool keeps_timeline);

    void set_capacity(Resource resource, std::size_t capacity);
    void set_hole_finder(std::function<std::size_t()> finder) { largest_hole_ = std::move(finder); }
    /// Makes the allocation with this number fail, counting from 1.
    void fail_allocation(std::uint64_t number) { doomed_ = number; }

    void set_clock(Time now) {
        now_ = now;
        set_time(now);
        if (timeline_) timeline_->advance(now, frame_, *this);
    }
    /// Names the frame that is arriving or being handled.
    void set_frame(std::uint64_t number, const Flow& flow) {
        frame_ = number;
        set_origin(number, flow);
    }
    /// The timeline ends here, so that timeouts after the last frame do not squeeze the traffic into a
    /// corner.
    void end_timeline() {
        report_.timeline = std::exchange(timeline_, std::nullopt);
        traffic_end_ = now_;
    }

    [[nodiscard]] std::size_t capacity(Resource resource) const { return report_.of(resource).peak.capacity; }

    [[nodiscard]] Snapshot snapshot(Resource resource) const;
    /// What is still allocated counts as leaked.
    MemoryReport finish();

    bool permit(Resource /*resource*/) override { return ++report_.allocations != doomed_; }
    void on_allocate(BlockId block, std::size_t amount, Holder holder) override;
    void on_hold(BlockId block, Holder holder, const Flow& flow) override;
    void on_shortage(Resource resource, Shortage shortage) override;
    void on_throttle(Resource resource, bool begins) override;

private:
    struct Throttle {
        std::size_t connections = 0;
        Time since{};
    };

    Usage& usage(Resource resource) { return report_.usage[static_cast<std::size_t>(resource)]; }
    void note_moment(Snapshot& snapshot) const;

    MemoryReport report_;
    std::optional<Timeline> timeline_;
    std::function<std::size_t()> largest_hole_;
    Time now_{};
    std::uint64_t frame_ = 0;
    std::array<Throttle, detail::resource_count> throttles_{};
    Time traffic_end_ = never;
    std::uint64_t doomed_ = 0;
};

}  // namespace pbufkit::app
