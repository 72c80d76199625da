#include "inspect/inspection.hpp"

#include <fmt/format.h>

#include "inspect/allocators.hpp"
#include "inspect/pool_names.hpp"

namespace pbufkit::app::inspect {
namespace {

/// A device without receive buffers is deaf, and one without heap is mute. The rest hit one connection.
int urgency(const Shortage& shortage) {
    if (shortage.option == "PBUF_POOL_SIZE" || shortage.option == "RX_POOL") return 0;
    return shortage.option == "MEM_SIZE" ? 1 : 2;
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
                             (shortage.option == "MEM_SIZE" || shortage.option == "malloc");
    shortage.is_from_leak = std::any_of(
        inspection.leaks.begin(), inspection.leaks.end(),
        [&](const Leak& leak) { return feeds_pools || option_for(leak.pool) == shortage.option; });
}

}  // namespace

const Usage* Inspection::find(std::string_view pool) const {
    const auto found =
        std::find_if(usage.begin(), usage.end(), [&](const Usage& each) { return each.pool == pool; });
    return found == usage.end() ? nullptr : &*found;
}

void Inspection::add_shortage(const Shortage& shortage) {
    const auto is_same = [&](const Shortage& each) { return each.option == shortage.option; };
    if (std::none_of(ran_out.begin(), ran_out.end(), is_same)) ran_out.push_back(shortage);
}

std::optional<std::uint64_t> next_size(const Shortage& shortage) {
    if (shortage.is_from_leak || !shortage.other_cause.empty() || !shortage.configured) return std::nullopt;
    return std::max<std::uint64_t>(2 * *shortage.configured, 2);
}

void conclude(Inspection& inspection) {
    for (const Usage& usage : inspection.usage) add_usage(usage, inspection);
    blame_allocators(allocators_shown(inspection), inspection);
    std::erase_if(inspection.near_limit, [&](const Shortage& near) {
        return std::any_of(inspection.ran_out.begin(), inspection.ran_out.end(),
                           [&](const Shortage& each) { return each.option == near.option; });
    });
    for (auto* list : {&inspection.ran_out, &inspection.near_limit}) {
        for (Shortage& shortage : *list) explain(inspection, shortage);
        std::stable_sort(list->begin(), list->end(),
                         [](const Shortage& a, const Shortage& b) { return urgency(a) < urgency(b); });
    }
}

}  // namespace pbufkit::app::inspect
