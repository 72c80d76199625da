#include "analysis/recorder.hpp"

#include <algorithm>
#include <tuple>

#include "analysis/wording.hpp"

namespace pbufkit::app {

Recorder::Recorder(const Keeps& keeps) : keeps_records_(keeps.any()) {
    if (keeps.timeline) timeline_.emplace();
    if (keeps.history) history_ = std::make_unique<History>();
    for (std::size_t i = 0; i < detail::resource_count; ++i)
        report_.usage.push_back({.peak = {static_cast<Resource>(i)}});
}

void Recorder::declare(Resource resource, std::size_t capacity, ResourceWords words) {
    report_.usage.resize(static_cast<std::size_t>(resource));
    report_.usage.push_back({.peak = {.resource = resource,
                                      .capacity = capacity,
                                      .words = std::make_shared<ResourceWords>(std::move(words))}});
}

void Recorder::set_capacity(Resource resource, std::size_t capacity) {
    usage(resource).peak.capacity = capacity;
    reserve(resource, capacity);
}

void Recorder::advance_records() {
    if (timeline_) timeline_->advance(now(), last_arrival_, *this);
    if (history_) history_->advance(now(), *this);
}

void Recorder::note_moment(Snapshot& snapshot) const {
    snapshot.frame = occasion_.frame;
    snapshot.time = now();
    snapshot.used = used(snapshot.resource);
    if (snapshot.resource == Resource::heap) snapshot.largest_hole = largest_hole_();
}

Snapshot Recorder::snapshot(Resource resource) const {
    Snapshot snapshot{.resource = resource,
                      .capacity = capacity(resource),
                      .holders = group_by_holder(blocks(resource), now()),
                      .words = report_.of(resource).peak.words};
    note_moment(snapshot);
    return snapshot;
}

void Recorder::add_block(BlockId block, std::size_t amount, Holder holder, const Occasion& occasion) {
    set_time(occasion.time);
    set_origin(occasion.frame, occasion.flow);
    Tracker::on_allocate(block, amount, holder);
}

void Recorder::on_allocate(BlockId block, std::size_t amount, Holder holder) {
    add_block(block, amount, holder, occasion_);
    if (Snapshot& peak = usage(block.resource).peak; used(block.resource) > peak.used) note_moment(peak);
    if (timeline_) timeline_->on_change(block.resource, *this);
    if (history_) add_to_history(Event::Kind::allocate, block);
}

void Recorder::add_to_history(Event::Kind kind, BlockId id) {
    const TrackedBlock& block = tracked(id);
    history_->add({.frame = kind == Event::Kind::allocate ? occasion_.frame : last_arrival_,
                   .flow = block.flow,
                   .index = id.index,
                   .amount = detail::u32(block.amount),
                   .kind = kind,
                   .resource = id.resource,
                   .holder = block.holder},
                  *this);
}

void Recorder::on_resize(BlockId block, std::size_t amount) {
    Tracker::on_resize(block, amount);
    if (history_) add_to_history(Event::Kind::change, block);
}

void Recorder::on_release(BlockId block) {
    if (history_) {
        history_->end_life(tracked(block));
        history_->add({.frame = last_arrival_,
                       .index = block.index,
                       .kind = Event::Kind::release,
                       .resource = block.resource},
                      *this);
    }
    Tracker::on_release(block);
}

void Recorder::on_inherit(BlockId block) {
    if (history_) add_to_history(Event::Kind::change, block);
}

void Recorder::on_hold(BlockId block, Holder holder, const Flow& flow) {
    Tracker::on_hold(block, holder, flow);
    if (timeline_ && holder != Holder::stack) timeline_->on_change(block.resource, *this);
    if (history_) add_to_history(Event::Kind::change, block);
}

void Recorder::on_shortage(Resource resource, Shortage shortage) {
    ++usage(resource).failures;
    if (!report_.first_failure) report_.first_failure = {shortage, snapshot(resource)};
    if (timeline_) timeline_->on_failure();
    if (!history_) return;
    history_->add({.frame = occasion_.frame,
                   .index = static_cast<std::uint32_t>(shortage),
                   .kind = Event::Kind::failure,
                   .resource = resource},
                  *this);
}

void Recorder::on_throttle(Resource resource, bool begins) {
    Throttle& throttle = throttles_[static_cast<std::size_t>(resource)];
    const Time now = std::min(occasion_.time, traffic_end_);
    if (begins && throttle.connections++ == 0) throttle.since = now;
    if (!begins && --throttle.connections == 0) usage(resource).throttled += now - throttle.since;
}

void Recorder::end_traffic() {
    traffic_end_ = now();
    report_.timeline = std::exchange(timeline_, std::nullopt);
    if (history_) history_->finish(*this);
    report_.history = std::move(history_);
}

void Recorder::add_leftover(const TrackedBlock& block) {
    // What an application takes as it starts is its own for good.
    const bool is_kept = block.holder == Holder::unknown;
    if ((block.holder == Holder::application || is_kept) && block.origin == 0 && block.allocated_at == Time{})
        return;
    const LeakedBlocks first{block.id.resource,
                             is_kept ? Holder::application : block.holder,
                             site_of(block),
                             0,
                             0,
                             block.origin,
                             block.flow,
                             words_for(report_.of(block.id.resource).peak).name};
    std::vector<LeakedBlocks>& list = is_kept ? report_.kept : report_.leaks;
    const auto known = std::ranges::find_if(list, [&](const LeakedBlocks& each) {
        return each.resource == first.resource && each.holder == first.holder && each.site == first.site;
    });
    LeakedBlocks& leak = known != list.end() ? *known : list.emplace_back(first);
    if (block.origin < leak.first_frame)
        std::tie(leak.first_frame, leak.first_flow) = std::tie(block.origin, block.flow);
    ++leak.blocks;
    leak.amount += block.amount;
    if (!is_kept) ++report_.leaked;
}

MemoryReport Recorder::finish(bool is_shut_down) {
    if (traffic_end_ == never) end_traffic();
    for (Usage& each : report_.usage) {
        each.peak.holders = group_by_holder(blocks_at_peak(each.peak.resource), each.peak.time);
        if (is_shut_down)
            for_each(each.peak.resource, [this](const TrackedBlock& block) { add_leftover(block); });
    }
    std::ranges::stable_sort(report_.leaks, std::greater(), &LeakedBlocks::blocks);
    return report_;
}

}  // namespace pbufkit::app
