#include "inspect/firmware/memory.hpp"

#include <algorithm>

namespace pbufkit::app::inspect {

std::vector<Range> merged(std::vector<Range> ranges, std::uint64_t gap) {
    std::erase_if(ranges, std::mem_fn(&Range::is_empty));
    std::ranges::sort(ranges, {}, &Range::begin);
    std::vector<Range> joined;
    for (const Range range : ranges) {
        if (joined.empty() || range.begin > joined.back().end + gap) joined.push_back(range);
        joined.back().end = std::max(joined.back().end, range.end);
    }
    return joined;
}

void Memory::add(Address address, std::string bytes) {
    bytes.resize(std::min<std::uint64_t>(bytes.size(), address_space - address));
    if (bytes.empty()) return;
    const std::uint64_t end = address + bytes.size();
    auto next = regions_.upper_bound(address);
    for (; next != regions_.end() && next->first <= end; next = regions_.erase(next)) {
        bytes.append(next->second, std::min<std::size_t>(end - next->first, next->second.size()));
    }
    if (next != regions_.begin()) {
        auto& [start, earlier] = *std::prev(next);
        if (address - start <= earlier.size()) {
            earlier.replace(address - start, bytes.size(), bytes);
            return;
        }
    }
    regions_.emplace(address, std::move(bytes));
}

std::string_view Memory::bytes(Address address, std::size_t size) const {
    const auto next = regions_.upper_bound(address);
    if (next == regions_.begin()) return {};
    const auto& [start, known] = *std::prev(next);
    return std::string_view(known).substr(std::min<std::size_t>(address - start, known.size()), size);
}

std::optional<std::uint32_t> Memory::number(Address address, std::size_t size) const {
    const std::string_view known = bytes(address, size);
    if (known.size() != size || size > word_size) return std::nullopt;
    return little_endian(known);
}

std::vector<Range> Memory::missing(Range range) const {
    std::vector<Range> gaps;
    for (const auto& [start, known] : regions_) {
        gaps.push_back({range.begin, std::min<std::uint64_t>(start, range.end)});
        range.begin = std::max<std::uint64_t>(range.begin, start + known.size());
    }
    gaps.push_back(range);
    return merged(gaps);
}

}  // namespace pbufkit::app::inspect
