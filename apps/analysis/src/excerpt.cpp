#include "analysis/excerpt.hpp"

namespace pbufkit::app {

Playback::Playback(const Excerpt& excerpt) : excerpt_(excerpt), time_(excerpt.begin), frame_(excerpt.frame) {
    for (const TrackedBlock& block : excerpt.blocks) {
        live_[static_cast<std::size_t>(block.id.resource)][block.id.index] = block;
    }
}

void Playback::advance_to(Serial moment) {
    while (excerpt_.first + played_ < moment) apply(excerpt_.events[played_++]);
}

void Playback::apply(const Event& event) {
    auto& live = live_[static_cast<std::size_t>(event.resource)];
    time_ = event.time;
    if (event.kind == Event::Kind::arrival) frame_ = event.frame;
    if (event.kind < Event::Kind::allocate || event.kind == Event::Kind::failure) return;
    std::optional<RunningShares>& shares = shares_[static_cast<std::size_t>(event.resource)];
    if (shares && live.contains(event.index)) shares->remove(live[event.index]);
    if (event.kind == Event::Kind::release) live.erase(event.index);
    if (event.kind == Event::Kind::allocate) {
        live[event.index] = {
            .id = {event.resource, event.index}, .origin = event.frame, .allocated_at = event.time};
    }
    if (event.kind == Event::Kind::allocate || event.kind == Event::Kind::change) {
        TrackedBlock& block = live[event.index];
        block.amount = event.amount;
        block.holder = event.holder;
        block.flow = event.flow;
        if (shares) shares->add(block);
    }
}

std::vector<TrackedBlock> Playback::blocks(Resource resource) const {
    std::vector<TrackedBlock> blocks;
    for (const auto& [index, block] : live_[static_cast<std::size_t>(resource)]) blocks.push_back(block);
    return blocks;
}

std::vector<HolderShare> Playback::shares(Resource resource) {
    std::optional<RunningShares>& shares = shares_[static_cast<std::size_t>(resource)];
    if (!shares) {
        shares.emplace();
        for (const TrackedBlock& block : blocks(resource)) shares->add(block);
    }
    return shares->at(time_);
}

}  // namespace pbufkit::app
