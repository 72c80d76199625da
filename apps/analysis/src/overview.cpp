#include "analysis/overview.hpp"

#include <algorithm>
#include <set>

#include "analysis/snapshot.hpp"

namespace pbufkit::app {
namespace {

constexpr std::size_t most_intervals = 1024;  // About one for each pixel.
constexpr std::size_t most_blocks_listed = 200;
constexpr std::size_t most_blocks_kept = 40'000;  // About a megabyte of the page.

void add_grouped(const std::vector<HolderShare>& shares, Resource resource, Still& still) {
    still.grouped.push_back(resource);
    for (const HolderShare& share : shares) {
        TrackedBlock rest{{resource}, share.amount,       share.holder,
                          {},         share.oldest_frame, still.time - share.oldest};
        for (const FlowShare& each : share.flows) {
            still.blocks.push_back(
                {rest.id, each.amount, rest.holder, each.flow, rest.origin, rest.allocated_at});
            rest.amount -= each.amount;
        }
        if (rest.amount != 0) still.blocks.push_back(rest);
    }
}

Still still_of(Playback& playback) {
    Still still{playback.time(), playback.frame()};
    for (std::size_t i = 0; i < detail::most_resources; ++i) {
        const auto resource = static_cast<Resource>(i);
        if (playback.count(resource) > most_blocks_listed) {
            add_grouped(playback.shares(resource), resource, still);
        } else {
            const std::vector<TrackedBlock> blocks = playback.blocks(resource);
            still.blocks.insert(still.blocks.end(), blocks.begin(), blocks.end());
        }
    }
    return still;
}

}  // namespace

void Overview::begin_interval(Time now, Serial moment, const Tracker& tracker) {
    const auto index = [&] { return static_cast<std::size_t>(now / length_); };
    while (index() >= most_intervals) merge_neighbours();
    Interval carried_over(intervals_.back().size());
    for (std::size_t i = 0; i < carried_over.size(); ++i) {
        carried_over[i] = {tracker.used(static_cast<Resource>(i)), moment};
    }
    intervals_.resize(index() + 1, carried_over);
    next_interval_ = now + std::min(length_ - now % length_, never - now);
}

void Overview::add(const Event& event, Serial moment, std::size_t used) {
    const auto resource = static_cast<std::size_t>(event.resource);
    if (resource >= intervals_.back().size()) {
        for (Interval& interval : intervals_) interval.resize(resource + 1);
    }
    Fullest& fullest = intervals_.back()[resource];
    if (event.kind == Event::Kind::failure) ++fullest.failures;
    if (event.kind == Event::Kind::release) last_release_[resource] = moment;
    // The holder that a block waits with says more than the one that it passed through.
    const bool has_settled = event.kind == Event::Kind::change && event.holder != Holder::stack &&
                             used == fullest.used && last_release_[resource] <= fullest.moment;
    if (used > fullest.used || has_settled) fullest = {used, moment, nullptr, fullest.failures};
}

void Overview::merge_neighbours() {
    for (std::size_t i = 0; i < intervals_.size(); i += 2) {
        Interval merged = intervals_[i];
        for (std::size_t resource = 0; resource < merged.size() && i + 1 < intervals_.size(); ++resource) {
            const Fullest& later = intervals_[i + 1][resource];
            const std::uint64_t failures = merged[resource].failures + later.failures;
            if (later.used > merged[resource].used) merged[resource] = later;
            merged[resource].failures = failures;
        }
        intervals_[i / 2] = merged;
    }
    intervals_.resize((intervals_.size() + 1) / 2);
    length_ *= 2;
}

std::size_t Overview::blocks_kept() const {
    std::set<const Still*> seen{nullptr};
    std::size_t count = 0;
    for (const Interval& interval : intervals_) {
        for (const Fullest& fullest : interval) {
            if (seen.insert(fullest.still.get()).second) count += fullest.still->blocks.size();
        }
    }
    return count;
}

void Overview::take_stills(const Excerpt& excerpt) {
    std::map<Serial, std::vector<Fullest*>> wanted;
    for (Interval& interval : intervals_) {
        for (Fullest& fullest : interval) {
            if (fullest.used != 0 && !fullest.still) wanted[fullest.moment].push_back(&fullest);
        }
    }
    if (wanted.empty()) return;
    Playback playback(excerpt);
    for (const auto& [moment, places] : wanted) {
        playback.advance_to(moment);
        const auto still = std::make_shared<const Still>(still_of(playback));
        for (Fullest* fullest : places) fullest->still = still;
    }
    while (blocks_kept() > most_blocks_kept) merge_neighbours();
}

}  // namespace pbufkit::app
