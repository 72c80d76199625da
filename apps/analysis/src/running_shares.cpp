#include "analysis/running_shares.hpp"

#include <algorithm>

namespace pbufkit::app {

void RunningShares::Held::change(const Flow& flow, std::size_t added, std::size_t removed) {
    amount = amount + added - removed;
    if (flow == Flow{}) return;
    std::size_t& of_flow = by_flow[sort_key(flow)];
    flows.erase({flow, of_flow});
    of_flow = of_flow + added - removed;
    if (of_flow != 0) flows.insert({flow, of_flow});
}

void RunningShares::add(const TrackedBlock& block) {
    Held& held = held_[block.holder];
    held.allocations.emplace(block.allocated_at, block.origin);
    held.change(block.flow, block.amount, 0);
}

void RunningShares::remove(const TrackedBlock& block) {
    Held& held = held_[block.holder];
    held.allocations.erase(held.allocations.find({block.allocated_at, block.origin}));
    held.change(block.flow, 0, block.amount);
}

std::vector<HolderShare> RunningShares::at(Time now) const {
    constexpr std::size_t flows_named = 3;
    std::vector<HolderShare> shares;
    for (const auto& [holder, held] : held_) {
        if (held.allocations.empty()) continue;
        const auto [oldest, frame] = *held.allocations.begin();
        HolderShare& share = shares.emplace_back(HolderShare{holder, held.amount, now - oldest, frame});
        share.flow_count = held.flows.size();
        std::copy_n(held.flows.begin(), std::min(share.flow_count, flows_named),
                    std::back_inserter(share.flows));
    }
    std::stable_sort(shares.begin(), shares.end(),
                     [](const HolderShare& a, const HolderShare& b) { return a.amount > b.amount; });
    return shares;
}

}  // namespace pbufkit::app
