#include <fmt/format.h>

#include "report/charts.hpp"
#include "report/pages.hpp"
#include "report/sections.hpp"
#include "report/wording.hpp"
#include "support/text.hpp"

namespace pbufkit::app {
namespace {

std::string what_happened(const FirstFailure& failure) {
    const Snapshot& snapshot = failure.snapshot;
    const std::string_view resource = words_for(snapshot.resource).phrase;
    if (failure.cause == Shortage::over_budget) {
        return fmt::format("a queue reached its budget in {}", resource);
    }
    if (failure.cause == Shortage::evicted) {
        return fmt::format("waiting data was evicted to make room in {}", resource);
    }
    if (snapshot.resource != Resource::heap) return fmt::format("{} ran dry", resource);
    const bool is_fragmented =
        snapshot.capacity - snapshot.used > 2 * snapshot.largest_hole + snapshot.capacity / 10;
    return is_fragmented ? "the heap was too fragmented" : "the heap was full";
}

void add_verdict(const Report& report, Page& page) {
    const MemoryReport& memory = report.memory;
    page.is_good = !memory.first_failure && memory.leaked == 0;
    if (!memory.first_failure) {
        const Snapshot& pool = memory.of(Resource::pbuf_pool).peak;
        page.verdict = fmt::format("Memory never ran out. The peaks were {} of {} and {} of {}.", pool.used,
                                   plural(pool.capacity, "pool buffer"), memory.heap.peak,
                                   plural(memory.heap.capacity, "heap byte"));
        if (report.frames.handled * 10 < report.frames.read && report.frames.handled != 0) {
            page.explanation.emplace_back(
                "But the stack handled few of the frames. See why below, and check --ip.");
        }
        if (report.frames.handled == 0) {
            page.explanation.emplace_back(
                "But the stack handled no frame, so this says little. See the frames below.");
        }
        return;
    }
    const Snapshot& snapshot = memory.first_failure->snapshot;
    page.verdict = fmt::format("Memory ran out at frame {} ({}): {}.", snapshot.frame,
                               approximately(snapshot.time), what_happened(*memory.first_failure));
    if (!snapshot.holders.empty()) page.explanation.push_back(largest_holder(snapshot));
    page.explanation.push_back(fmt::format("In all, {} and {} lost, of {} read.",
                                           plural(memory.failures(), "failure"), plural(report.lost, "frame"),
                                           report.frames.read));
    if (!report.jam) return;
    page.explanation.push_back(
        fmt::format("The device jammed: for {} every frame found the pool empty. {}{}",
                    approximately(report.jam->duration), largest_holder(report.jam->snapshot),
                    report.jam->snapshot.holders.front().holder == Holder::tcp_unread
                        ? " The ACKs that would free it need a buffer too, so they were dropped."
                        : ""));
}

void add_throttles(const Report& report, Page& page) {
    for (const Usage& usage : report.memory.usage) {
        if (usage.throttled == Time{}) continue;
        const Resource resource = usage.peak.resource;
        const bool is_window = resource == Resource::pbuf_pool;
        page.explanation.push_back(
            fmt::format("Memory was a brake: for {}, {} (--{}) held {} below the configured {} bytes.",
                        approximately(usage.throttled), words_for(resource).phrase, words_for(resource).flag,
                        is_window ? "receive windows" : "send queues",
                        is_window ? report.settings.tcp_window : report.settings.tcp_send_buffer));
    }
}

Section memory_section(const MemoryReport& memory) {
    Table table{{"", "capacity", "peak", "failures"}, "lrrr"};
    for (const Usage& usage : memory.usage) {
        const Snapshot& peak = usage.peak;
        if (peak.resource == Resource::references && peak.capacity == 0) continue;
        table.rows.push_back({name(peak.resource), std::to_string(peak.capacity), std::to_string(peak.used),
                              std::to_string(usage.failures)});
    }
    return {.title = "Memory", .table = table};
}

Section traffic_section(const Traffic& traffic) {
    return {
        .title = "What the clients saw",
        .table = {{},
                  "ll",
                  {{"goodput", fmt::format("{} over {}", describe_rate(traffic.goodput()),
                                           approximately(traffic.elapsed))},
                   {"bytes echoed", fmt::format("{} of {}, {} wrong", traffic.echoed_bytes,
                                                traffic.offered_bytes, traffic.wrong_bytes)},
                   {"connections broken", std::to_string(traffic.broken_connections)},
                   {"probes answered", fmt::format("{} of {}", traffic.probes_answered, traffic.probes)}}}};
}

void add_snapshots(const Report& report, Page& page) {
    const MemoryReport& memory = report.memory;
    if (memory.first_failure) {
        page.sections.push_back(snapshot_section("First failure", memory.first_failure->snapshot));
    }
    if (report.jam) page.sections.push_back(snapshot_section("Jam", report.jam->snapshot));
    for (const Resource resource : {Resource::pbuf_pool, Resource::heap}) {
        if (memory.of(resource).peak.used != 0) {
            page.sections.push_back(snapshot_section("Peak", memory.of(resource).peak));
        }
    }
    if (memory.leaked == 0) return;
    page.explanation.push_back(plural(memory.leaked, "block") + " leaked, which is a fault in pbufkit.");
    Section& leaks = page.sections.emplace_back(Section{.title = "Leaks"});
    for (const std::string_view line : split(memory.leak_report, "\n")) leaks.verbatim.emplace_back(line);
}

/// Sweeps what failed upwards or, if nothing did, the pool downwards.
std::string next_command(const Report& report, const Rerun& rerun) {
    if (rerun.input.empty()) return rerun.command("echo", {{"record", "traffic.pcap"}}) + rerun.echo_tail;
    if (report.jam && report.settings.policy == Policy::greedy) {
        return rerun.command("replay", {{"policy", "fair"}});
    }
    const std::optional<FirstFailure>& failure = report.memory.first_failure;
    const Resource resource = failure ? failure->snapshot.resource : Resource::pbuf_pool;
    return rerun.sweep(resource, report.settings, report.memory.of(resource).peak.capacity,
                       failure.has_value());
}

}  // namespace

Page run_page(const Report& report, const Rerun& rerun) {
    Page page{.title = "pbufkit: " + report.source,
              .sections = timeline_charts(report.memory),
              .warnings = report.warnings,
              .next_command = next_command(report, rerun)};
    add_verdict(report, page);
    add_throttles(report, page);
    page.sections.push_back(memory_section(report.memory));
    page.sections.push_back(frames_section(report.frames));
    if (report.traffic) page.sections.push_back(traffic_section(*report.traffic));
    add_snapshots(report, page);
    page.sections.push_back(settings_section(report.settings));
    return page;
}

}  // namespace pbufkit::app
