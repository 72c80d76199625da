#include "analysis/history.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

#include "pbufkit/detail/align.hpp"

namespace pbufkit::app {
namespace {

constexpr std::size_t events_in_excerpt = 2048;
/// Events and blocks. That is some 10,000 to 30,000 frames, and three megabytes of the page.
constexpr std::size_t detail_kept = 200'000;
constexpr std::size_t lives_kept = 100;
constexpr std::size_t jams_marked = 100;

/// Lower is better: what has a landmark or borders on one, then other failures, then whatever is nearest.
auto rank_of(const Excerpt& excerpt, const std::vector<Landmark>& landmarks) {
    std::pair<Serial, std::size_t> nearest{UINT64_MAX, 0};
    for (std::size_t i = 0; i < landmarks.size(); ++i) {
        const Serial moment = landmarks[i].moment;
        const Serial distance = std::max(excerpt.first, moment) - std::min(excerpt.last(), moment);
        nearest = std::min(nearest, {detail::divide_up(distance, events_in_excerpt), i});
    }
    return std::tuple(nearest.first > 1 && !excerpt.has_failure, nearest, excerpt.first);
}

std::size_t size_of(const Excerpt& excerpt) { return excerpt.blocks.size() + excerpt.events.size(); }

bool is_longer(const Life& a, const Life& b) { return a.length > b.length; }

}  // namespace

void History::advance(Time now, const Tracker& tracker) {
    now_ = now;
    overview_.advance(now, open_.last(), tracker);
    // Each excerpt starts with a copy of all blocks, so it must have as many events to keep the cost linear.
    if (open_.events.size() < std::max(events_in_excerpt, open_.blocks.size())) return;
    end_excerpt();
    begin_excerpt(tracker);
}

void History::add(Event event, const Tracker& tracker) {
    event.time = now_;
    open_.events.push_back(event);
    if (event.kind == Event::Kind::arrival) frame_ = event.frame;
    if (event.kind < Event::Kind::allocate) return;

    const auto resource = static_cast<std::size_t>(event.resource);
    const std::size_t used = tracker.used(event.resource);
    overview_.add(event, open_.last(), used);
    if (used > most_used_[resource]) {
        most_used_[resource] = used;
        peaks_[resource] = {Landmark::Kind::peak, event.resource, open_.last(), now_, event.frame};
    }
    if (event.kind != Event::Kind::failure) return;
    open_.has_failure = true;
    if (std::none_of(first_failures_.begin(), first_failures_.end(),
                     [&](const Landmark& each) { return each.resource == event.resource; })) {
        first_failures_.push_back(
            {Landmark::Kind::first_failure, event.resource, open_.last(), now_, event.frame});
    }
}

void History::end_life(const TrackedBlock& block, bool was_released) {
    std::vector<Life>& lives = longest_[static_cast<std::size_t>(block.id.resource)];
    const Time length = now_ - block.allocated_at;
    if (lives.size() == lives_kept) {
        if (length <= lives.front().length) return;
        std::pop_heap(lives.begin(), lives.end(), is_longer);
        lives.pop_back();
    }
    lives.push_back({block, length, was_released});
    std::push_heap(lives.begin(), lives.end(), is_longer);
}

void History::suspect_jam(std::uint64_t frame) {
    suspected_jam_ = {Landmark::Kind::jam, Resource::pbuf_pool, open_.last(), now_, frame};
}

void History::confirm_jam() {
    if (suspected_jam_ && jams_.size() < jams_marked) jams_.push_back(*suspected_jam_);
    suspected_jam_.reset();
}

std::vector<Landmark> History::landmarks() const {
    std::vector<Landmark> all = first_failures_;
    all.insert(all.end(), jams_.begin(), jams_.end());
    std::copy_if(peaks_.begin(), peaks_.end(), std::back_inserter(all),
                 [](const Landmark& peak) { return peak.moment != 0; });
    return all;
}

void History::begin_excerpt(const Tracker& tracker) {
    open_ = {.first = open_.first, .begin = now_, .frame = frame_};
    open_.events.reserve(events_in_excerpt + events_in_excerpt / 32);
    for (std::size_t i = 0; i < detail::most_resources; ++i) {
        tracker.for_each(static_cast<Resource>(i),
                         [this](const TrackedBlock& block) { open_.blocks.push_back(block); });
    }
}

/// The excerpt that ends is not judged yet, as the next may have a landmark.
void History::end_excerpt() {
    open_.end = now_;
    overview_.take_stills(open_);
    std::vector<Landmark> wanted = landmarks();
    if (suspected_jam_) wanted.push_back(*suspected_jam_);
    std::size_t size = 0;
    for (const Excerpt& excerpt : excerpts_) size += size_of(excerpt);
    while (size > detail_kept) {
        const auto worst = std::max_element(
            excerpts_.begin(), excerpts_.end(),
            [&](const Excerpt& a, const Excerpt& b) { return rank_of(a, wanted) < rank_of(b, wanted); });
        size -= size_of(*worst);
        excerpts_.erase(worst);
        has_dropped_ = true;
    }
    const Serial next = open_.last();
    excerpts_.push_back(std::exchange(open_, {.first = next}));
}

void History::finish(const Tracker& tracker) {
    end_excerpt();
    std::sort(excerpts_.begin(), excerpts_.end(), [wanted = landmarks()](const Excerpt& a, const Excerpt& b) {
        return rank_of(a, wanted) < rank_of(b, wanted);
    });
    for (std::size_t i = 0; i < detail::most_resources; ++i) {
        tracker.for_each(static_cast<Resource>(i),
                         [this](const TrackedBlock& block) { end_life(block, false); });
    }
}

}  // namespace pbufkit::app
