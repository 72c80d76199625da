#include "analysis/recorder.hpp"

#include <algorithm>
#include <tuple>

namespace pbufkit::app {

Recorder::Recorder(bool keeps_timeline) {
    if (keeps_timeline) timeline_.emplace();
    for (std::size_t i = 0; i < detail::resource_count; ++i) {
        report_.usage[i].peak.resource = static_cast<Resource>(i);
    }
}

void Recorder::set_capacity(Resource resource, std::size_t capacity) {
    usage(resource).peak.capacity = capacity;
    reserve(resource, capacity);
}

void Recorder::note_moment(Snapshot& snapshot) const {
    snapshot.frame = frame_;
    snapshot.time = now_;
    snapshot.used = used(snapshot.resource);
    if (snapshot.resource == Resource::heap) snapshot.largest_hole = largest_hole_();
}

Snapshot Recorder::snapshot(Resource resource) const {
    Snapshot snapshot{.resource = resource,
                      .capacity = capacity(resource),
                      .holders = group_by_holder(blocks(resource), now_)};
    note_moment(snapshot);
    return snapshot;
}

void Recorder::on_allocate(BlockId block, std::size_t amount, Holder holder) {
    Tracker::on_allocate(block, amount, holder);
    if (Snapshot& peak = usage(block.resource).peak; used(block.resource) > peak.used) note_moment(peak);
    if (timeline_) timeline_->on_allocate(block, amount, holder, *this);
}

void Recorder::on_hold(BlockId block, Holder holder, const Flow& flow) {
    Tracker::on_hold(block, holder, flow);
    if (timeline_ && holder != Holder::stack) timeline_->on_hold(block.resource, *this);
}

void Recorder::on_shortage(Resource resource, Shortage shortage) {
    ++usage(resource).failures;
    if (!report_.first_failure) report_.first_failure = {shortage, snapshot(resource)};
    if (timeline_) timeline_->on_failure(resource);
}

void Recorder::on_throttle(Resource resource, bool begins) {
    Throttle& throttle = throttles_[static_cast<std::size_t>(resource)];
    const Time now = std::min(now_, traffic_end_);
    if (begins && throttle.connections++ == 0) throttle.since = now;
    if (!begins && --throttle.connections == 0) usage(resource).throttled += now - throttle.since;
}

MemoryReport Recorder::finish() {
    if (timeline_) end_timeline();
    for (Usage& each : report_.usage) {
        each.peak.holders = group_by_holder(blocks_at_peak(each.peak.resource), each.peak.time);
        report_.leaked += blocks(each.peak.resource).size();
    }
    report_.leak_report = leak_report();
    return report_;
}

}  // namespace pbufkit::app
