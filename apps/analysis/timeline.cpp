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
    into.heap_failures += later.heap_failures;
    into.pool_failures += later.pool_failures;
    into.other_failures += later.other_failures;
    for (std::size_t cell = 0; cell < Timeline::map_cells; ++cell) {
        into.map[cell] = std::max(into.map[cell], later.map[cell]);
    }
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
    tracker.for_each(Resource::heap, [this](const TrackedBlock& block) {
        paint(block.id.index, block.amount, block.holder);
    });
    samples_.resize(index() + 1, samples_.back());
}

void Timeline::paint(std::size_t offset, std::size_t size, Holder holder) {
    for (; offset + size > map_cells * cell_bytes_; cell_bytes_ *= 2) {
        for (Sample& sample : samples_) {
            for (std::size_t cell = 0; cell < map_cells; ++cell) {
                sample.map[cell] =
                    cell < map_cells / 2 ? std::max(sample.map[2 * cell], sample.map[2 * cell + 1]) : 0;
            }
        }
    }
    for (std::size_t cell = offset / cell_bytes_; cell * cell_bytes_ < offset + size; ++cell) {
        std::uint8_t& painted = samples_.back().map[cell];
        painted = std::max(painted, static_cast<std::uint8_t>(static_cast<unsigned>(holder) + 1));
    }
}

void Timeline::on_allocate(BlockId block, std::size_t amount, Holder holder, const Tracker& tracker) {
    if (block.resource == Resource::heap) paint(block.index, amount, holder);
    on_hold(block.resource, tracker);
}

void Timeline::on_hold(Resource resource, const Tracker& tracker) {
    if (resource != Resource::heap && resource != Resource::pbuf_pool) return;
    Level& level = resource == Resource::heap ? samples_.back().heap : samples_.back().pool;
    if (tracker.used(resource) >= level.used) level = level_of(resource, tracker);
}

void Timeline::on_failure(Resource resource) {
    Sample& sample = samples_.back();
    ++(resource == Resource::heap        ? sample.heap_failures
       : resource == Resource::pbuf_pool ? sample.pool_failures
                                         : sample.other_failures);
}

}  // namespace pbufkit::app
