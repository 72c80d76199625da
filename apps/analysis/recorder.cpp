#include "analysis/recorder.hpp"

#include <algorithm>
#include <tuple>

namespace pbufkit::app {
namespace {

constexpr std::size_t flows_shown = 3;

auto key_of(const TrackedBlock& block) {
    const Flow& flow = block.flow;
    return std::tie(block.holder, flow.remote_address, flow.remote_port, flow.local_port, flow.protocol);
}

template <class Share>
void sort_largest_first(std::vector<Share>& shares) {
    std::stable_sort(shares.begin(), shares.end(),
                     [](const Share& a, const Share& b) { return a.amount > b.amount; });
}

std::vector<HolderShare> group_by_holder(std::vector<TrackedBlock> blocks, Time now) {
    std::sort(blocks.begin(), blocks.end(),
              [](const auto& a, const auto& b) { return key_of(a) < key_of(b); });
    std::vector<HolderShare> shares;
    for (const TrackedBlock& block : blocks) {
        if (shares.empty() || shares.back().holder != block.holder) {
            shares.push_back({block.holder, 0, Time::min()});
        }
        HolderShare& share = shares.back();
        share.amount += block.amount;
        const Time age = now - block.allocated_at;
        if (age > share.oldest || (age == share.oldest && block.origin < share.oldest_frame)) {
            share.oldest = age;
            share.oldest_frame = block.origin;
        }
        if (block.flow == Flow{}) continue;
        if (share.flows.empty() || share.flows.back().flow != block.flow) share.flows.push_back({block.flow});
        share.flows.back().amount += block.amount;
    }
    for (HolderShare& share : shares) {
        sort_largest_first(share.flows);
        share.flow_count = share.flows.size();
        share.flows.resize(std::min(share.flow_count, flows_shown));
    }
    sort_largest_first(shares);
    return shares;
}

}  // namespace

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
