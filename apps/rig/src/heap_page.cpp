#include <fmt/format.h>

#include "analysis/sections.hpp"
#include "rig/heap_script.hpp"

namespace pbufkit::app {
namespace {

constexpr std::size_t rows_shown = 100;

std::string outcome_of(const HeapStep& step) {
    if (step.offset) return std::to_string(*step.offset);
    if (step.found_no_room()) return "failed";
    return step.failed ? "refused" : "";
}

const char* cause_of(const HeapReport& report, const HeapStep& step, std::size_t free) {
    if (free <= step.largest_hole + 16 || free < step.size) return "the heap was full";
    return report.settings.heap == HeapKind::size_class ? "no class that is large enough had a free slot"
                                                        : "the heap was fragmented";
}

const HeapStep* first_failure(const HeapReport& report) {
    const auto first =
        std::find_if(report.steps.begin(), report.steps.end(), std::mem_fn(&HeapStep::found_no_room));
    return first == report.steps.end() ? nullptr : &*first;
}

void add_verdict(const HeapReport& report, Page& page) {
    const HeapStats& stats = report.stats;
    const HeapStep* first = first_failure(report);
    const RunVerdict verdict = verdict_on(report);
    page.mood = verdict.kind;
    if (verdict.is_unknown()) return add_doubt(verdict.doubt, page);
    if (first == nullptr) {
        page.headline = fmt::format("No allocation failed. The peak was {} of {} bytes, and the extent {}.",
                                    stats.peak, stats.capacity, stats.extent);
        return;
    }
    // Free bytes are counted as the request and the largest hole are: without headers.
    std::size_t free = stats.capacity - stats.overhead - first->used;
    for (const NamedBlock& each : report.layout_at_failure) free -= each.block.used ? 0 : report.header;
    page.headline =
        fmt::format("{} failed, the first on line {}: {}.{}", plural(stats.failures, "allocation"),
                    first->line, cause_of(report, *first, free), early_end(report.error));
    page.explanation.push_back(
        fmt::format("It asked for {} bytes. {} were free, and the largest hole took {}.", first->size, free,
                    first->largest_hole));
}

/// Of a long script, those that lead to the first failure, or else the last.
Section steps_section(const HeapReport& report) {
    const HeapStep* failure = first_failure(report);
    const std::size_t count = std::min(report.steps.size(), rows_shown);
    const std::size_t end = failure == nullptr ? report.steps.size()
                                               : static_cast<std::size_t>(failure - report.steps.data()) + 1;
    const std::size_t first = std::max(end, count) - count;
    Section section{.title = count == report.steps.size()
                                 ? "Steps"
                                 : fmt::format("Steps {} to {} of {} (--csv has all)", first + 1,
                                               first + count, report.steps.size()),
                    .table = {{"line", "operation", "ID", "size", "offset", "used"}, "rllrrr"}};
    for (const HeapStep& step : std::span(report.steps).subspan(first, count)) {
        section.table.add({std::to_string(step.line), std::string(name(step.operation)), step.id,
                           step.operation == Operation::free ? "" : std::to_string(step.size),
                           outcome_of(step), std::to_string(step.used)},
                          step.found_no_room());
    }
    return section;
}

Section final_layout_section(const HeapReport& report) {
    const HeapStats& stats = report.stats;
    Section section = layout_section("The heap at the end", report.layout, stats.capacity, {}, report.header);
    section.lines = {
        fmt::format("{} of {} bytes in use; the largest hole takes {}. The longest search visited {}.",
                    stats.used, stats.capacity, report.largest_hole, plural(stats.longest_search, "block"))};
    return section;
}

}  // namespace

Page heap_page(const HeapReport& report) {
    const Settings& settings = report.settings;
    Page page{.title = "pbufkit: " + report.source, .warnings = report.warnings};
    add_verdict(report, page);
    if (const HeapStep* failure = first_failure(report)) {
        page.sections.push_back(layout_section(fmt::format("The heap when line {} failed", failure->line),
                                               report.layout_at_failure, report.stats.capacity,
                                               Refusal{failure->size, failure->largest_hole}, report.header));
    }
    page.sections.push_back(steps_section(report));
    page.sections.push_back(final_layout_section(report));
    page.sections.push_back({.title = "Settings",
                             .lines = {fmt::format("--heap {} --heap-size {} --align {}", name(settings.heap),
                                                   settings.heap_size, settings.align)}});
    return page;
}

}  // namespace pbufkit::app
