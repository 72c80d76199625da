#include "analysis/timeline.hpp"

#include <algorithm>

namespace pbufkit::app {
namespace {

Timeline::Level level_of(Resource resource, const Tracker& tracker) {
    Timeline::Level level{tracker.used(resource)};
    for (std::size_t holder = 0; holder < detail::holder_count; ++holder) {
        level.by_holder[holder] =
            static_cast<std::uint32_t>(tracker.held(resource, static_cast<Holder>(holder)));
    }
    return level;
}

void merge(Timeline::Sample& into, const Timeline::Sample& later) {
    if (later.heap.used > into.heap.used) into.heap = later.heap;
    if (later.pool.used > into.pool.used) into.pool = later.pool;
    into.failures += later.failures;
}

}  // namespace

void Timeline::halve_samples() {
    for (std::size_t i = 0; i < samples_.size(); i += 2) {
        samples_[i / 2] = samples_[i];
        if (i + 1 < samples_.size()) merge(samples_[i / 2], samples_[i + 1]);
    }
    samples_.resize((samples_.size() + 1) / 2);
    interval_ *= 2;
}

void Timeline::advance(Time now, std::uint64_t frame, const Tracker& tracker) {
    const auto index = [&] { return static_cast<std::size_t>(now / interval_); };
    while (index() >= max_samples) halve_samples();
    if (index() < samples_.size()) return;
    samples_.reserve(max_samples);
    samples_.push_back({level_of(Resource::heap, tracker), level_of(Resource::pbuf_pool, tracker), frame});
    samples_.resize(index() + 1, samples_.back());
}

void Timeline::on_change(Resource resource, const Tracker& tracker) {
    if (resource != Resource::heap && resource != Resource::pbuf_pool) return;
    Level& level = resource == Resource::heap ? samples_.back().heap : samples_.back().pool;
    if (tracker.used(resource) >= level.used) level = level_of(resource, tracker);
}

}  // namespace pbufkit::app
