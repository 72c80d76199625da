#include "inspect/inspection.hpp"

#include <fmt/format.h>

namespace pbufkit::app::inspect {
namespace {

/// A device without receive buffers is deaf, and one without heap is mute. The rest hit one connection.
int urgency(const Shortage& shortage) {
    if (shortage.option == memp::pbuf_pool.option || shortage.option == rx_pool) return 0;
    return shortage.option == memp::heap.option ? 1 : 2;
}

void add_usage(const Usage& usage, Inspection& inspection) {
    const std::string option = option_for(usage.pool);
    if (usage.has_failed()) {
        inspection.add_shortage(
            {option, fmt::format("{} counts {}", usage.pool, plural(*usage.failures, "failed allocation"))});
    } else if (usage.is_full() && holds_traffic(usage.pool)) {
        inspection.near_limit.push_back(
            {option, fmt::format("all {} of {} are in use", *usage.used, usage.pool), usage.capacity});
    }
}

/// Says how large the limit is, and whether a leak took it.
void explain(const Inspection& inspection, Shortage& shortage) {
    for (const Usage& usage : inspection.usage) {
        if (option_for(usage.pool) == shortage.option && usage.capacity) shortage.configured = usage.capacity;
    }
    const bool feeds_pools = allocators_shown(inspection).pools_use_heap &&
                             (shortage.option == memp::heap.option || shortage.option == "malloc");
    shortage.is_from_leak = std::ranges::any_of(inspection.leaks, [&](const Leak& leak) {
        return feeds_pools || option_for(leak.pool) == shortage.option;
    });
}

}  // namespace

const Usage* Inspection::find(std::string_view pool) const {
    const auto found = std::ranges::find(usage, pool, &Usage::pool);
    return found == usage.end() ? nullptr : &*found;
}

void Inspection::add_shortage(const Shortage& shortage) {
    if (std::ranges::count(ran_out, shortage.option, &Shortage::option) == 0) ran_out.push_back(shortage);
}

void Inspection::add_illegal_frees(std::uint64_t count) {
    if (count != 0)
        corruption.push_back("mem_free refused " + plural(count, "pointer") +
                             ", as it does when a block is freed twice.");
}

std::optional<std::uint64_t> next_size(const Shortage& shortage) {
    if (shortage.is_from_leak || !shortage.other_cause.empty() || !shortage.configured) return std::nullopt;
    return std::max<std::uint64_t>(2 * *shortage.configured, 2);
}

void conclude(Inspection& inspection) {
    for (const Usage& usage : inspection.usage) add_usage(usage, inspection);
    blame_allocators(allocators_shown(inspection), inspection);
    std::erase_if(inspection.near_limit, [&](const Shortage& near) {
        return std::ranges::count(inspection.ran_out, near.option, &Shortage::option) != 0;
    });
    for (auto* list : {&inspection.ran_out, &inspection.near_limit}) {
        for (Shortage& shortage : *list) explain(inspection, shortage);
        std::ranges::stable_sort(*list, {}, urgency);
    }
}

}  // namespace pbufkit::app::inspect
