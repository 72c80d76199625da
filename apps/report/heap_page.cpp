#include <fmt/format.h>

#include "report/pages.hpp"
#include "report/sections.hpp"

namespace pbufkit::app {
namespace {

constexpr std::size_t rows_shown = 100;
constexpr std::size_t map_width = 64;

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
    const std::size_t free = stats.capacity - stats.overhead - first->used;
    page.headline =
        fmt::format("{} failed, the first on line {}: {}.{}", plural(stats.failures, "allocation"),
                    first->line, cause_of(report, *first, free), early_end(report.error));
    page.explanation.push_back(
        fmt::format("It asked for {} bytes. {} were free, and the largest hole took {}.", first->size, free,
                    first->largest_hole));
}

Section steps_section(const HeapReport& report) {
    const std::size_t first = report.steps.size() - std::min(report.steps.size(), rows_shown);
    Section section{.title = first == 0 ? "Steps"
                                        : fmt::format("The last {} of {} steps (--csv has all)", rows_shown,
                                                      report.steps.size()),
                    .table = {{"line", "operation", "ID", "size", "offset", "used"}, "rllrrr"}};
    for (const HeapStep& step : std::span(report.steps).subspan(first)) {
        section.table.rows.push_back({std::to_string(step.line), std::string(name(step.operation)), step.id,
                                      step.operation == Operation::free ? "" : std::to_string(step.size),
                                      outcome_of(step), std::to_string(step.used)});
    }
    return section;
}

std::string draw(const HeapReport& report) {
    const std::size_t capacity = report.stats.capacity;
    std::array<std::size_t, map_width> used{};  // In 64ths of a byte, so that a full cell holds `capacity`.
    for (const auto& [block, id] : report.layout) {
        const std::size_t begin = block.offset * map_width;
        const std::size_t end = (block.offset + block.size) * map_width;
        for (std::size_t cell = begin / capacity; block.used && cell * capacity < end; ++cell) {
            used[cell] += std::min(end, (cell + 1) * capacity) - std::max(begin, cell * capacity);
        }
    }
    std::string map;
    for (const std::size_t amount : used) map += amount == 0 ? "·" : amount < capacity ? "▒" : "█";
    return map;
}

Section layout_section(const HeapReport& report) {
    const HeapStats& stats = report.stats;
    Section section{
        .title = "The heap at the end",
        .lines = {fmt::format(
            "{} of {} bytes in use; the largest hole takes {}. The longest search visited {}.", stats.used,
            stats.capacity, report.largest_hole, plural(stats.longest_search, "block"))},
        .table = {{"header at", "bytes", "block"}, "rrl"},
        .verbatim = {
            "", draw(report),
            fmt::format("0{:^{}}{:>9}", "█ used  ▒ partly  · free", map_width - 10, stats.capacity)}};
    for (const auto& [block, id] :
         std::span(report.layout).first(std::min(report.layout.size(), rows_shown))) {
        section.table.rows.push_back(
            {std::to_string(block.offset), std::to_string(block.size), block.used ? id : "(free)"});
    }
    if (report.layout.size() > rows_shown) {
        section.table.rows.push_back({"", "", fmt::format("and {} more", report.layout.size() - rows_shown)});
    }
    return section;
}

}  // namespace

Page heap_page(const HeapReport& report) {
    const Settings& settings = report.settings;
    Page page{.title = "pbufkit: " + report.source, .warnings = report.warnings};
    add_verdict(report, page);
    page.sections = {steps_section(report),
                     layout_section(report),
                     {.title = "Settings",
                      .lines = {fmt::format("--heap {} --heap-size {} --align {}", name(settings.heap),
                                            settings.heap_size, settings.align)}}};
    return page;
}

}  // namespace pbufkit::app
