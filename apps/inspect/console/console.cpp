#include "inspect/console/console.hpp"

#include <fmt/format.h>

#include "inspect/console/messages.hpp"
#include "inspect/pool_names.hpp"
#include "support/text.hpp"

namespace pbufkit::app::inspect {
namespace {

/// Lower-case ASCII without colour codes. What else a serial line delivers is noise.
std::string plain_text(std::string_view text) {
    std::string plain;
    plain.reserve(text.size());
    bool is_in_escape = false;
    for (const char each : text) {
        const bool is_space = each == '\n' || each == '\r' || each == '\t';
        if (each == '\x1b' || is_in_escape) {
            is_in_escape = !is_space && std::isalpha(static_cast<unsigned char>(each)) == 0;
            if (is_space) plain += each;
        } else if (is_space || (each >= ' ' && each <= '~')) {
            plain += static_cast<char>(std::tolower(each));
        } else if (each == '\xA0') {
            plain += ' ';  // Web pages and mail programs indent with no-break spaces.
        }
    }
    return plain;
}

/// The peak and the failures only fall when the device restarts.
std::vector<std::uint64_t> use_since_restart(const std::vector<Usage>& history) {
    std::vector<std::uint64_t> used;
    const Usage* last = nullptr;
    for (const Usage& usage : history) {
        if (!usage.used || !usage.peak) continue;
        if (last != nullptr && (usage.peak < last->peak || usage.capacity != last->capacity)) used.clear();
        used.push_back(*usage.used);
        last = &usage;
    }
    return used;
}

/// The least use in each third of the dumps, or in each of two. Load moves the peaks, but a leak moves these.
std::vector<std::uint64_t> floors_of(std::span<const std::uint64_t> used) {
    const std::size_t parts = std::min<std::size_t>(used.size(), 3);
    std::vector<std::uint64_t> floors;
    for (std::size_t part = 0; part < parts; ++part) {
        const std::size_t begin = used.size() * part / parts;
        const auto stretch = used.subspan(begin, used.size() * (part + 1) / parts - begin);
        floors.push_back(*std::min_element(stretch.begin(), stretch.end()));
    }
    return floors;
}

bool looks_like_leak(const std::vector<std::uint64_t>& floors, const Usage& last) {
    const bool is_heap = last.pool == heap_name;
    const std::uint64_t least_rise = is_heap ? 128 : 2;
    if (floors.size() < 2 || !std::is_sorted(floors.begin(), floors.end())) return false;
    if (floors.back() < floors.front() + least_rise) return false;
    const bool rose_twice = floors.size() == 3 && floors[0] < floors[1] && floors[1] < floors[2];
    // More clients, and TIME_WAIT, fill the pools of control blocks too.
    if (!is_heap && !holds_traffic(last.pool)) return rose_twice && last.is_full() && last.has_failed();
    // One rise could be a busy moment. It counts if it started above nothing and ends near the peak.
    const bool stays_up = floors.back() * 4 >= last.peak.value_or(0) * 3;
    const bool stays_full = floors.size() == 3 && floors[1] == last.capacity;
    return rose_twice || stays_full ||
           (stays_up && floors.front() != 0 && (floors.size() == 2 || last.has_failed()));
}

void add_pool(const std::vector<Usage>& history, Inspection& inspection) {
    // A log can end in the middle of a dump.
    const auto whole =
        std::find_if(history.rbegin(), history.rend(), [](const Usage& each) { return each.failures; });
    const Usage& last = whole == history.rend() ? history.back() : *whole;
    inspection.usage.insert(last.pool == heap_name ? inspection.usage.begin() : inspection.usage.end(), last);
    const std::vector<std::uint64_t> used = use_since_restart(history);
    if (const std::vector<std::uint64_t> floors = floors_of(used); looks_like_leak(floors, last)) {
        inspection.leaks.push_back(
            {.pool = last.pool,
             .what = fmt::format("its use rose from {} to {} over {} dumps, and did not come back down",
                                 floors.front(), floors.back(), used.size()),
             .hint = "If the device was idle at each dump, that is a leak. Its RAM shows where."});
    }
    if (!last.has_failed() && std::any_of(history.begin(), history.end(), std::mem_fn(&Usage::has_failed)) &&
        last.pool != "TCP_PCB") {
        inspection.add_shortage({option_for(last.pool), last.pool + " counted failures before a restart"});
    }
}

void add_other_counters(const Statistics& statistics, Inspection& inspection) {
    const auto has_failed = [&](std::string_view pool) {
        return inspection.find(pool) != nullptr && inspection.find(pool)->has_failed();
    };
    if (statistics.reassembly_failures != 0 && !has_failed("REASSDATA") && !has_failed("IP6_REASSDATA")) {
        const Shortage shortage{"IP_REASS_MAX_PBUFS",
                                "reassembly counts memory errors that REASSDATA does not explain"};
        const bool is_sure =
            inspection.find("REASSDATA") != nullptr || inspection.find("IP6_REASSDATA") != nullptr;
        (is_sure ? inspection.ran_out : inspection.near_limit).push_back(shortage);
    }
    if (statistics.mailbox_failures != 0) {
        inspection.near_limit.push_back(
            {"TCPIP_MBOX_SIZE", fmt::format("mailboxes count {}, which may be this one's or a socket's",
                                            plural(statistics.mailbox_failures, "error"))});
    }
    if (statistics.illegal_frees != 0) {
        inspection.corruption.push_back(
            fmt::format("mem_free refused {}, as it does when a block is freed twice.",
                        plural(statistics.illegal_frees, "pointer")));
    }
}

void add_doubts(Inspection& inspection) {
    const std::string remedy = "Build with LWIP_STATS_DISPLAY 1, and call stats_display() after the trouble";
    const auto is_counted = [](const Usage& usage) { return usage.failures.has_value(); };
    const auto& usage = inspection.usage;
    if (usage.empty()) {
        inspection.doubts.push_back(
            {"the text has none of lwIP's memory statistics or failure messages", remedy});
    } else if (inspection.find("PBUF_POOL") == nullptr ||
               !std::all_of(usage.begin(), usage.end(), is_counted) || usage.size() < 3) {
        inspection.doubts.push_back({"the text has only a part of lwIP's memory statistics", remedy});
    } else if (std::none_of(usage.begin(), usage.end(), [](const Usage& each) {
                   return (holds_traffic(each.pool) || each.pool == heap_name) && each.peak != 0U;
               })) {
        inspection.doubts.push_back(
            {"the device had not used a buffer yet", "Print them again after the trouble"});
    }
    if (const Usage* heap = inspection.find(heap_name); heap != nullptr && heap->peak == 0U) {
        inspection.warnings.emplace_back("The heap's peak is 0. lwIP 2.0.3 never updates it.");
    }
}

}  // namespace

Inspection inspect_console(const std::string& source, std::string_view text) {
    const std::string plain = plain_text(text);
    const Lines lines = split(plain, "\r\n");
    Statistics statistics;
    read_stats_display(lines, statistics);
    read_gdb_prints(lines, statistics);

    Inspection inspection{source};
    for (const std::string& pool : statistics.order) add_pool(statistics.history[pool], inspection);
    add_other_counters(statistics, inspection);
    read_messages(lines, inspection);
    add_doubts(inspection);
    conclude(inspection);
    return inspection;
}

}  // namespace pbufkit::app::inspect
