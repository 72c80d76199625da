#pragma once

#include <functional>

#include "analysis/fate.hpp"
#include "analysis/findings.hpp"
#include "pbufkit/detail/align.hpp"

namespace pbufkit::app {

/// What is recorded over time, beside the peaks and the first failure.
struct Keeps {
    bool timeline = false;  ///< For CSV.
    bool history = false;   ///< For HTML.

    [[nodiscard]] bool any() const { return timeline || history; }
};

/// Turns allocation events into a `MemoryReport`.
class Recorder final : public Tracker {
public:
    /// When, and for which frame, a block is allocated.
    struct Occasion {
        Time time{};
        std::uint64_t frame = 0;
        Flow flow{};
    };

    explicit Recorder(const Keeps& keeps);

    void set_capacity(Resource resource, std::size_t capacity);
    /// For a board whose resources are not those of our stack. They must come in the order of their numbers.
    void declare(Resource resource, std::size_t capacity, ResourceWords words);
    void set_hole_finder(std::function<std::size_t()> finder) { largest_hole_ = std::move(finder); }

    void set_clock(Time now) {
        occasion_.time = now;
        if (keeps_records_) advance_records();
    }
    /// Names the frame that is being handled, which may have arrived long ago.
    void set_frame(std::uint64_t number, const Flow& flow) {
        occasion_.frame = number;
        occasion_.flow = flow;
    }
    [[nodiscard]] const Occasion& occasion() const { return occasion_; }
    [[nodiscard]] Time now() const { return occasion_.time; }
    /// What is allocated until `end_arrival` is for this frame. `length` is 0 if it is unknown.
    void begin_arrival(std::uint64_t number, const Flow& flow, std::size_t length) {
        last_arrival_ = number;
        if (!history_) return;
        history_->advance(now(), *this);  // A capture may give a million frames the same time.
        history_->add({.frame = number, .flow = flow, .amount = detail::u32(length)}, *this);
    }
    void end_arrival() {
        if (history_) history_->add({.frame = last_arrival_, .kind = Event::Kind::arrived}, *this);
    }
    void set_fate(std::uint64_t number, Fate fate) {
        if (history_) history_->add({.frame = number, .index = fate.code, .kind = Event::Kind::fate}, *this);
    }
    /// Null if none is kept.
    History* history() { return history_.get(); }
    /// Timeline and history end here, so that timeouts after the last frame do not squeeze the traffic into a
    /// corner.
    void end_traffic();

    [[nodiscard]] std::size_t capacity(Resource resource) const { return report_.of(resource).peak.capacity; }

    [[nodiscard]] const std::vector<Usage>& all_usage() const { return report_.usage; }
    [[nodiscard]] Snapshot snapshot(Resource resource) const;
    /// With `is_shut_down`, what is still allocated counts as leaked.
    MemoryReport finish(bool is_shut_down = true);

    /// For a block that is told of late. It must not be what makes a new peak.
    void add_block(BlockId block, std::size_t amount, Holder holder, const Occasion& occasion);
    void on_allocate(BlockId block, std::size_t amount, Holder holder) override;
    void on_resize(BlockId block, std::size_t amount) override;
    void on_release(BlockId block) override;
    void on_hold(BlockId block, Holder holder, const Flow& flow) override;
    void on_shortage(Resource resource, Shortage shortage) override;
    void on_throttle(Resource resource, bool begins) override;

private:
    struct Throttle {
        std::size_t connections = 0;
        Time since{};
    };

    void advance_records();
    Usage& usage(Resource resource) { return report_.usage[static_cast<std::size_t>(resource)]; }
    void note_moment(Snapshot& snapshot) const;
    void add_leftover(const TrackedBlock& block);
    void on_inherit(BlockId block) override;
    void add_to_history(Event::Kind kind, BlockId id);

    MemoryReport report_;
    bool keeps_records_;  // Over time: either of the next two.
    std::optional<Timeline> timeline_;
    std::unique_ptr<History> history_;
    std::function<std::size_t()> largest_hole_;
    Occasion occasion_;
    std::uint64_t last_arrival_ = 0;
    std::array<Throttle, detail::most_resources> throttles_{};
    Time traffic_end_ = never;
};

}  // namespace pbufkit::app
