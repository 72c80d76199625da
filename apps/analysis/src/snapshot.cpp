#include "analysis/snapshot.hpp"

#include <algorithm>

#include "support/flow.hpp"

namespace pbufkit::app {
namespace {

constexpr std::size_t flows_shown = 3;

auto key_of(const TrackedBlock& block) { return std::pair(block.holder, sort_key(block.flow)); }

template <class Share>
void sort_largest_first(std::vector<Share>& shares) {
    std::stable_sort(shares.begin(), shares.end(),
                     [](const Share& a, const Share& b) { return a.amount > b.amount; });
}

/// The blocks must come in the order of their flows.
void add_to_flows(const TrackedBlock& block, std::vector<FlowShare>& flows) {
    if (block.flow == Flow{}) return;
    if (flows.empty() || flows.back().flow != block.flow) flows.push_back({block.flow});
    flows.back().amount += block.amount;
}

void add_site(std::string site, std::size_t amount, std::vector<SiteShare>& sites) {
    const auto known = std::ranges::find(sites, site, &SiteShare::site);
    (known != sites.end() ? *known : sites.emplace_back(SiteShare{std::move(site)})).amount += amount;
}

}  // namespace

std::string site_of(const TrackedBlock& block) {
    const bool is_own = block.holder == Holder::application || block.holder == Holder::unknown;
    if (!is_own || block.site.line == 0) return "";
    return block.site.file + (':' + std::to_string(block.site.line));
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
        add_to_flows(block, share.flows);
        if (std::string site = site_of(block); !site.empty())
            add_site(std::move(site), block.amount, share.sites);
    }
    for (HolderShare& share : shares) {
        sort_largest_first(share.sites);
        sort_largest_first(share.flows);
        share.flow_count = share.flows.size();
        share.flows.resize(std::min(share.flow_count, flows_shown));
    }
    sort_largest_first(shares);
    return shares;
}

std::vector<FlowShare> group_by_flow(std::vector<TrackedBlock> blocks) {
    std::sort(blocks.begin(), blocks.end(),
              [](const auto& a, const auto& b) { return sort_key(a.flow) < sort_key(b.flow); });
    std::vector<FlowShare> flows;
    for (const TrackedBlock& block : blocks) add_to_flows(block, flows);
    sort_largest_first(flows);
    return flows;
}

}  // namespace pbufkit::app
