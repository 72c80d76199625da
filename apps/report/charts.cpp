#include "report/charts.hpp"

#include <fmt/format.h>

#include <cmath>

#include "report/figures.hpp"

namespace pbufkit::app {
namespace {

constexpr std::size_t terminal_columns = 64;
constexpr std::size_t terminal_rows = 8;

double highest(const SweepReport& sweep, const Measure& measure) {
    double top = 0;
    for (const SweepPoint& point : sweep.points) top = std::max(top, measure.of(point));
    return top;
}

std::vector<std::string> terminal_curve(const SweepReport& sweep, const Measure& measure,
                                        const std::string& top_label) {
    constexpr std::array<std::string_view, 9> eighths{" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    const std::size_t count = sweep.points.size();
    const std::size_t width = count > terminal_columns ? terminal_columns : terminal_columns / count * count;
    std::vector<double> heights(width);
    const double top = highest(sweep, measure);
    for (std::size_t i = 0; i < std::max(width, count) && top > 0; ++i) {
        double& height = heights[count > width ? i * width / count : i];
        height = std::max(height, std::ceil(measure.of(sweep.points[count > width ? i : i * count / width]) /
                                            top * 8 * terminal_rows));
    }
    std::vector<std::string> lines;
    for (std::size_t row = top > 0 ? terminal_rows : 0; row-- > 0;) {
        std::string line =
            fmt::format("{:>{}} │", row + 1 == terminal_rows ? top_label : "", top_label.size());
        for (const double height : heights) {
            line += eighths[static_cast<std::size_t>(
                std::clamp(height - 8 * static_cast<double>(row), 0.0, 8.0))];
        }
        lines.push_back(line.substr(0, line.find_last_not_of(' ') + 1));
    }
    const Axis& axis = sweep.axes[0];
    lines.push_back(fmt::format("{:>{}} └{:─<{}}", 0, top_label.size(), "", width));
    lines.push_back(fmt::format("{:{}}  {:<8}{:^{}}{:>8}", "", top_label.size(), axis.values.front(),
                                axis.name, width - 16, axis.values.back()));
    return lines;
}

Measure losses(const SweepReport& sweep) {
    const bool has_unsent = std::any_of(sweep.points.begin(), sweep.points.end(),
                                        [](const SweepPoint& point) { return point.unsent != 0; });
    return {has_unsent ? "Frames lost and replies not sent" : "Frames lost",
            [](const SweepPoint& point) { return static_cast<double>(point.lost + point.unsent); }};
}

Section curve(const SweepReport& sweep, const Measure& measure, const std::string& top_label) {
    return {.title = measure.title + ", by " + sweep.axes[0].name,
            .verbatim = terminal_curve(sweep, measure, top_label),
            .figure = [&sweep, measure] { return curve_figure(sweep, measure); }};
}

/// What failed first, or else whichever of pool and heap came closer to it.
Resource leading_resource(const MemoryReport& memory) {
    if (memory.first_failure) return memory.first_failure->snapshot.resource;
    const Snapshot& pool = memory.of(Resource::pbuf_pool).peak;
    const Snapshot& heap = memory.of(Resource::heap).peak;
    return heap.used * pool.capacity > pool.used * heap.capacity ? Resource::heap : Resource::pbuf_pool;
}

}  // namespace

void add_history_chart(const MemoryReport& memory, Page& page, HeapKind heap) {
    if (!memory.history) return;
    page.sections.push_back({.title = "Memory over time", .figure = [&memory, heap] {
                                 return history_figure(memory, leading_resource(memory), heap);
                             }});
}

Section loss_chart(const SweepReport& sweep) {
    const Measure lost = losses(sweep);
    return curve(sweep, lost, fmt::format("{:.0f}", highest(sweep, lost)));
}

Section goodput_chart(const SweepReport& sweep) {
    const Measure goodput{"Goodput in Mbit/s",
                          [](const SweepPoint& point) { return point.goodput.value_or(0) / 1e6; }};
    return curve(sweep, goodput, fmt::format("{:.3g}", highest(sweep, goodput)));
}

Section loss_grid(const SweepReport& sweep) {
    const Measure lost = losses(sweep);
    return {.title = fmt::format("{}, by {} and {}", lost.title, sweep.axes[0].name, sweep.axes[1].name),
            .figure = [&sweep, lost] { return grid_figure(sweep, lost); }};
}

}  // namespace pbufkit::app
