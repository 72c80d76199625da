#include <fmt/format.h>

#include <cmath>

#include "report/charts.hpp"
#include "report/plot.hpp"
#include "report/wording.hpp"

namespace pbufkit::app {
namespace {

constexpr std::size_t terminal_columns = 64;
constexpr std::size_t terminal_rows = 8;

using Measure = double (*)(const SweepPoint&);

std::string figures_of(const SweepReport& sweep, const SweepPoint& point) {
    std::string text;
    for (std::size_t axis = 0; axis < sweep.axes.size(); ++axis) {
        text += fmt::format("{} {}\n", sweep.axes[axis].name, sweep.value(point, axis));
    }
    text += fmt::format("{} lost, {}\n{} of buffers", plural(point.lost, "frame"),
                        plural(point.failures, "failure"), plural(point.ram, "byte"));
    return point.goodput ? text + "\ngoodput " + describe_rate(*point.goodput) : text;
}

double highest(const SweepReport& sweep, Measure measure) {
    double top = 0;
    for (const SweepPoint& point : sweep.points) top = std::max(top, measure(point));
    return top;
}

std::vector<std::string> terminal_curve(const SweepReport& sweep, Measure measure,
                                        const std::string& top_label) {
    constexpr std::array<std::string_view, 9> eighths{" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    const std::size_t count = sweep.points.size();
    const std::size_t width = count > terminal_columns ? terminal_columns : terminal_columns / count * count;
    std::vector<double> heights(width);
    const double top = highest(sweep, measure);
    for (std::size_t i = 0; i < std::max(width, count) && top > 0; ++i) {
        double& height = heights[count > width ? i * width / count : i];
        height = std::max(height, std::ceil(measure(sweep.points[count > width ? i : i * count / width]) /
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

std::string svg_curve(const SweepReport& sweep, const std::string& title, Measure measure,
                      const std::function<std::string(double)>& label) {
    const std::vector<std::uint64_t>& numbers = sweep.axes[0].numbers;
    const Unit unit = find_numeric_setting(sweep.axes[0].name)->unit;
    const auto x = [&](std::size_t i) {
        return static_cast<double>(numbers[std::min(i, numbers.size() - 1)]);
    };
    Plot plot(
        title,
        {x(0), x(SIZE_MAX), [=](double value) { return format(static_cast<std::uint64_t>(value), unit); }},
        {0, 1.05 * highest(sweep, measure), label});
    std::vector<std::pair<double, double>> curve;
    for (std::size_t i = 0; i < sweep.points.size(); ++i) curve.emplace_back(x(i), measure(sweep.points[i]));
    plot.curve(curve);
    for (std::size_t i = 0; i < sweep.points.size(); ++i) {
        plot.dot(x(i), curve[i].second, sweep.points[i].failures == 0 ? "lossless" : "loss");
        plot.hover((x(i) + x(i == 0 ? 0 : i - 1)) / 2, (x(i) + x(i + 1)) / 2,
                   figures_of(sweep, sweep.points[i]));
    }
    plot.add_to_legend(R"(class="loss")", "something fails");
    plot.add_to_legend(R"(class="lossless")", "nothing fails");
    return plot.svg();
}

}  // namespace

Section loss_chart(const SweepReport& sweep) {
    const Measure lost = [](const SweepPoint& point) { return static_cast<double>(point.lost); };
    const std::string title = "Frames lost, by " + sweep.axes[0].name;
    return {.title = title,
            .verbatim = terminal_curve(sweep, lost, fmt::format("{:.0f}", highest(sweep, lost))),
            .svg = svg_curve(sweep, title, lost, {})};
}

Section goodput_chart(const SweepReport& sweep) {
    const Measure goodput = [](const SweepPoint& point) { return point.goodput.value_or(0); };
    const std::string title = "Goodput in Mbit/s, by " + sweep.axes[0].name;
    const auto megabits = [](double rate) { return fmt::format("{:.3g}", rate / 1e6); };
    return {.title = title,
            .verbatim = terminal_curve(sweep, goodput, megabits(highest(sweep, goodput))),
            .svg = svg_curve(sweep, title, goodput, megabits)};
}

Section loss_grid(const SweepReport& sweep) {
    const Axis& rows = sweep.axes[0];
    const Axis& columns = sweep.axes[1];
    const std::string title = fmt::format("Frames lost, by {} (across) and {} (up)", rows.name, columns.name);
    const auto size_of = [](const Axis& axis) { return static_cast<double>(axis.values.size()); };
    Plot plot(title, {0, size_of(rows), {}, false}, {0, size_of(columns), {}, false},
              std::min(28 * size_of(columns), 360.0));
    const double worst =
        highest(sweep, [](const SweepPoint& point) { return static_cast<double>(point.lost); });
    for (const SweepPoint& point : sweep.points) {
        const auto x = static_cast<double>(point.place[0]);
        const auto y = static_cast<double>(point.place[1]);
        const bool is_best = sweep.best && &point == &sweep.points[*sweep.best];
        const double strength = point.failures == 0
                                    ? (is_best ? 1 : 0.35)
                                    : 0.2 + 0.8 * static_cast<double>(point.lost) / std::max(worst, 1.0);
        plot.rectangle(x + 0.03, x + 0.97, y + 0.03, y + 0.97,
                       fmt::format(R"(class="{}" opacity="{:.2f}")",
                                   point.failures == 0 ? "lossless" : "loss", strength));
        plot.hover(x, x + 1, y, y + 1, figures_of(sweep, point));
        if (point.place[1] == 0 && point.place[0] % (rows.values.size() / 16 + 1) == 0) {
            plot.label_x(x + 0.5, sweep.value(point, 0));
        }
        if (point.place[0] == 0 && point.place[1] % (columns.values.size() / 16 + 1) == 0) {
            plot.label_y(y + 0.5, sweep.value(point, 1));
        }
    }
    plot.add_to_legend(R"(class="loss")", "something fails; darker loses more");
    plot.add_to_legend(R"(class="lossless")", "nothing fails; darkest costs least");
    return {.title = title, .svg = plot.svg()};
}

}  // namespace pbufkit::app
