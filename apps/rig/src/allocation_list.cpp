#include "rig/allocation_list.hpp"

#include <algorithm>

namespace pbufkit::app {
namespace {

/// A line may allocate several times for one request, and a stride could hit the same turn each time.
constexpr std::size_t sampled_in_a_row = 6;
constexpr std::size_t most_spread = 10;

}  // namespace

void AllocationList::Sample::add(std::uint64_t number) {
    last_ = number;
    if (++count_ <= sampled_in_a_row) return first_.push_back(number);
    if ((count_ - sampled_in_a_row) % stride_ == 0) spread_.push_back(number);
    if (spread_.size() <= most_spread) return;
    for (std::size_t i = 0; i < most_spread / 2; ++i) spread_[i] = spread_[2 * i + 1];
    spread_.resize(most_spread / 2);
    stride_ *= 2;
}

std::vector<std::uint64_t> AllocationList::Sample::numbers() const {
    std::vector<std::uint64_t> numbers = first_;
    numbers.insert(numbers.end(), spread_.begin(), spread_.end());
    if (numbers.back() != last_) numbers.push_back(last_);
    return numbers;
}

void AllocationList::on_permit(Resource resource, std::uint64_t number) {
    Request& request = latest_[resource];
    if (request.number != 0) samples_[request.site].add(request.number);
    request = {number, {resource}};
}

void AllocationList::on_allocate(BlockId block, Holder holder) {
    const auto latest = latest_.find(block.resource);
    if (latest == latest_.end() || latest->second.block) return;
    latest->second.block = block;
    latest->second.site.holder = holder;
}

void AllocationList::on_site(BlockId block, Origin site) {
    const auto latest = latest_.find(block.resource);
    if (latest == latest_.end() || latest->second.block != block || latest->second.has_site ||
        site.file == nullptr)
        return;
    AllocationSite& known = latest->second.site;
    known = {known.resource, known.holder, site.file, site.line};
    latest->second.has_site = true;
}

std::vector<AllocationGroup> AllocationList::finish() {
    for (const auto& [resource, request] : latest_) samples_[request.site].add(request.number);
    latest_.clear();
    std::vector<AllocationGroup> groups;
    groups.reserve(samples_.size());
    for (const auto& [site, sample] : samples_) groups.push_back({site, sample.count(), sample.numbers()});
    std::ranges::sort(groups, {}, [](const AllocationGroup& group) { return group.sample.front(); });
    return groups;
}

}  // namespace pbufkit::app
