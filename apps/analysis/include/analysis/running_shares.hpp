#pragma once

#include <map>
#include <set>

#include "analysis/snapshot.hpp"
#include "support/flow.hpp"

namespace pbufkit::app {

/// What `group_by_holder` gives, kept up to date block by block. Asking then costs the same however many
/// blocks there are.
class RunningShares {
public:
    void add(const TrackedBlock& block);
    void remove(const TrackedBlock& block);
    [[nodiscard]] std::vector<HolderShare> at(Time now) const;

private:
    struct LargestFirst {
        bool operator()(const FlowShare& a, const FlowShare& b) const {
            return a.amount != b.amount ? a.amount > b.amount : sort_key(a.flow) < sort_key(b.flow);
        }
    };

    struct Held {
        std::size_t amount = 0;
        std::multiset<std::pair<Time, std::uint64_t>> allocations;  // When, and for which frame.
        std::set<FlowShare, LargestFirst> flows;
        std::map<decltype(sort_key(Flow{})), std::size_t> by_flow;

        void change(const Flow& flow, std::size_t added, std::size_t removed);
    };

    std::map<Holder, Held> held_;
};

}  // namespace pbufkit::app
