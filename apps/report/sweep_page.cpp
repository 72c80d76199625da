#include <fmt/format.h>

#include "report/charts.hpp"
#include "report/pages.hpp"
#include "report/sections.hpp"
#include "report/wording.hpp"

namespace pbufkit::app {
namespace {

constexpr std::size_t points_shown = 16;

bool is_curve(const SweepReport& sweep) { return sweep.axes.size() == 1 && sweep.axes[0].numbers.size() > 1; }

std::map<std::string, std::string> flags_of(const SweepReport& sweep, const SweepPoint& point) {
    std::map<std::string, std::string> flags;
    for (std::size_t axis = 0; axis < sweep.axes.size(); ++axis) {
        flags[sweep.axes[axis].name] = sweep.value(point, axis);
    }
    return flags;
}

std::string describe(const SweepReport& sweep, const SweepPoint& point) {
    std::string text = fmt::format("--{} {}", sweep.axes[0].name, sweep.value(point, 0));
    return sweep.axes.size() == 1
               ? text
               : fmt::format("{} --{} {}", text, sweep.axes[1].name, sweep.value(point, 1));
}

std::string losses_of(const SweepPoint& point) {
    return fmt::format("{} lost and {}", plural(point.lost, "frame"), plural(point.failures, "failure"));
}

const SweepPoint& least_bad(const SweepReport& sweep) {
    return *std::min_element(
        sweep.points.rbegin(), sweep.points.rend(), [](const SweepPoint& a, const SweepPoint& b) {
            return std::tie(a.lost, a.failures, a.heap.peak) < std::tie(b.lost, b.failures, b.heap.peak);
        });
}

void add_verdict_with_best(const SweepReport& sweep, std::size_t best, Page& page) {
    const SweepPoint& choice = sweep.points[best];
    if (sweep.axes.size() == 2) {
        page.verdict = fmt::format("The lossless pair that costs least is {}: {} bytes of heap and pool.",
                                   describe(sweep, choice), choice.ram);
        return;
    }
    page.verdict = fmt::format("The smallest lossless setting is {}.", describe(sweep, choice));
    page.explanation.push_back(best == 0
                                   ? "That is the start of the range, so less may do."
                                   : fmt::format("One step below: {}.", losses_of(sweep.points[best - 1])));
}

std::string verdict_without_best(const SweepReport& sweep) {
    const std::vector<SweepPoint>& points = sweep.points;
    const auto differs = std::find_if(points.begin(), points.end(), [&](const SweepPoint& point) {
        return point.lost != points[0].lost || point.failures != points[0].failures;
    });
    if (differs == points.end()) return fmt::format("Every setting has {}.", losses_of(points[0]));
    if (is_curve(sweep) && points[0].failures == 0) {
        return fmt::format("Nothing fails up to {}.", describe(sweep, *std::prev(differs)));
    }
    const SweepPoint& choice = least_bad(sweep);
    return fmt::format("{}None does better than {}: {}.",
                       choice.failures == 0 ? "" : "No setting is lossless. ", describe(sweep, choice),
                       losses_of(choice));
}

void add_verdict(const SweepReport& sweep, Page& page) {
    if (sweep.best) return add_verdict_with_best(sweep, *sweep.best, page);
    const SweepPoint& choice = least_bad(sweep);
    page.is_good = choice.failures == 0;
    page.verdict = verdict_without_best(sweep);
    if (!choice.first_to_fail) return;
    const ResourceWords& words = words_for(*choice.first_to_fail);
    page.explanation.push_back(fmt::format("The first to fail is {} (--{}).", words.phrase, words.flag));
}

/// A look at the best point or, if even that fails, a sweep of what fails there.
std::string next_command(const SweepReport& sweep, Rerun rerun) {
    const SweepPoint& choice = sweep.best ? sweep.points[*sweep.best] : least_bad(sweep);
    Settings settings = sweep.settings;
    for (const auto& [flag, value] : flags_of(sweep, choice)) {
        settings.set(flag, rerun.settings[flag] = value);
    }
    if (!choice.first_to_fail) return rerun.command("replay", {{"html", "report.html"}});
    return rerun.sweep(*choice.first_to_fail, settings, choice.its_capacity, true);
}

/// Of a long sweep: evenly spread points, and those around the best. With two settings: for each value of the
/// second, the first lossless point or else the last.
std::vector<const SweepPoint*> points_to_list(const SweepReport& sweep) {
    std::vector<const SweepPoint*> listed;
    const std::size_t count = sweep.points.size();
    if (sweep.axes.size() == 2 && count > points_shown) {
        const std::size_t columns = sweep.axes[1].values.size();
        for (std::size_t at = 0; at < columns; ++at) {
            std::size_t i = at;
            while (i + columns < count && sweep.points[i].failures != 0) i += columns;
            listed.push_back(&sweep.points[i]);
        }
        return listed;
    }
    for (std::size_t i = 0; i < count; ++i) {
        const bool is_near_best = sweep.best && (i == *sweep.best || i + 1 == *sweep.best);
        if (i % detail::divide_up(count, points_shown) == 0 || i + 1 == count || is_near_best) {
            listed.push_back(&sweep.points[i]);
        }
    }
    return listed;
}

Section points_section(const SweepReport& sweep) {
    const bool has_goodput = sweep.points[0].goodput.has_value();
    const std::vector<const SweepPoint*> listed = points_to_list(sweep);
    Table table{.alignment = std::string_view("rrrrrrrrrrr")};
    for (const Axis& axis : sweep.axes) table.heading.push_back(axis.name);
    table.heading.insert(table.heading.end(), {"lost", "failures", "pool peak", "heap peak", "fragmentation",
                                               "worst search", "RAM"});
    if (has_goodput) table.heading.emplace_back("goodput");
    for (const SweepPoint* point : listed) {
        Row& row = table.rows.emplace_back();
        for (std::size_t axis = 0; axis < sweep.axes.size(); ++axis) row.push_back(sweep.value(*point, axis));
        row.insert(row.end(), {std::to_string(point->lost), std::to_string(point->failures),
                               std::to_string(point->pool_peak), std::to_string(point->heap.peak),
                               fmt::format("{:.0f}%", 100 * point->fragmentation),
                               std::to_string(point->heap.longest_search), std::to_string(point->ram)});
        if (has_goodput) row.push_back(describe_rate(point->goodput.value_or(0)));
    }
    const bool is_whole = listed.size() == sweep.points.size();
    return {.title = is_whole
                         ? "Points"
                         : fmt::format("{} of {} points (--csv has all)", listed.size(), sweep.points.size()),
            .table = table};
}

}  // namespace

Page sweep_page(const SweepReport& sweep, const Rerun& rerun) {
    Page page{.title = "pbufkit: sweep of " + sweep.source, .warnings = sweep.warnings};
    add_verdict(sweep, page);
    if (is_curve(sweep)) page.sections.push_back(loss_chart(sweep));
    if (is_curve(sweep) && sweep.points[0].goodput) page.sections.push_back(goodput_chart(sweep));
    if (sweep.axes.size() == 2) page.sections.push_back(loss_grid(sweep));
    page.sections.push_back(points_section(sweep));
    page.sections.push_back(
        settings_section(sweep.settings, {sweep.axes.front().name, sweep.axes.back().name}));
    page.next_command = next_command(sweep, rerun);
    return page;
}

}  // namespace pbufkit::app
