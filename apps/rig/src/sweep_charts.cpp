#include <fmt/format.h>

#include <cmath>

#include "analysis/wording.hpp"
#include "rig/sweep.hpp"

namespace pbufkit::app {
namespace {

constexpr std::size_t terminal_columns = 64;
constexpr std::size_t terminal_rows = 8;

/// What a sweep's curve shows of each point.
struct Measure {
    std::string title;
    double (*of)(const SweepPoint&);
};

std::string tip_for(const SweepReport& sweep, const SweepPoint& point) {
    std::string text;
    for (std::size_t axis = 0; axis < sweep.axes.size(); ++axis) {
        text += fmt::format("{} {}\n", sweep.axes[axis].name, sweep.value(point, axis));
    }
    text += fmt::format("{} lost, {}\n{} of buffers", plural(point.lost, "frame"),
                        plural(point.failures, "failure"), plural(point.ram, "byte"));
    if (point.unsent != 0) text += "\n" + plural(point.unsent, "reply frame") + " never left";
    if (point.goodput) text += "\ngoodput " + describe_rate(*point.goodput);
    if (point.verdict.is_unknown()) text += "\nCannot tell: " + point.verdict.doubt.reason;
    return text;
}

std::string sweep_figure(std::string_view kind, const SweepReport& sweep, const Measure& measure) {
    Json figure{{"kind", kind}, {"title", measure.title}, {"best", sweep.best ? Json(*sweep.best) : Json()}};
    for (const Axis& axis : sweep.axes) {
        figure["axes"].push_back({{"name", axis.name}, {"values", axis.values}, {"numbers", axis.numbers}});
    }
    for (const SweepPoint& point : sweep.points) {
        figure["points"].push_back({{"place", point.place},
                                    {"value", measure.of(point)},
                                    {"verdict", name(point.verdict.kind)},
                                    {"tip", tip_for(sweep, point)}});
    }
    return dump(figure);
}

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
            .figure = [&sweep, measure] { return sweep_figure("curve", sweep, measure); }};
}

}  // namespace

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
            .figure = [&sweep, lost] { return sweep_figure("grid", sweep, lost); }};
}

}  // namespace pbufkit::app
