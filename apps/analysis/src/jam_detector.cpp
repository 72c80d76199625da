#include "analysis/jam_detector.hpp"

namespace pbufkit::app {
namespace {

constexpr Time shortest_jam = std::chrono::seconds{1};
constexpr std::size_t jams_kept = 100;

}  // namespace

void JamDetector::follow(std::uint64_t number, Time now, bool found_pool_empty) {
    const bool pool_is_held = recorder_.used(Resource::pbuf_pool) != 0;
    if (!found_pool_empty || !pool_is_held) return end_jam(true);
    if (deaf_since_ == never) {
        deaf_since_ = now;
        first_frame_ = number;
        if (History* history = recorder_.history()) history->suspect_jam(number);
    }
    if (now - deaf_since_ < shortest_jam) return;
    if (!current_) begin_jam(now);
    current_->duration = now - deaf_since_;
}

/// Every burst that overflows starts like a jam, so the holders are looked at only once it has lasted.
void JamDetector::begin_jam(Time now) {
    Snapshot snapshot = recorder_.snapshot(Resource::pbuf_pool);
    snapshot.flows = group_by_flow(recorder_.blocks(Resource::pbuf_pool));
    snapshot.frame = first_frame_;
    snapshot.time = deaf_since_;
    for (HolderShare& share : snapshot.holders) {
        share.oldest = std::max(share.oldest - (now - deaf_since_), Time{});
    }
    current_ = {.snapshot = std::move(snapshot)};
    if (History* history = recorder_.history()) history->confirm_jam();
}

void JamDetector::end_jam(bool recovered) {
    deaf_since_ = never;
    if (!current_) return;
    ++count_;
    current_->recovered = recovered;
    if (jams_.size() < jams_kept) {
        jams_.push_back(*current_);
    } else if (current_->duration > jams_.back().duration) {
        jams_.back() = *current_;
    }
    current_.reset();
}

void JamDetector::finish(Findings& findings) {
    end_jam(false);
    findings.jams = jams_;
    findings.jam_count = count_;
}

}  // namespace pbufkit::app
