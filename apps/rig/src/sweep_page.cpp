#include <fmt/format.h>

#include "analysis/sections.hpp"
#include "analysis/wording.hpp"
#include "rig/sweep.hpp"

namespace pbufkit::app {
namespace {

constexpr std::size_t points_shown = 16;

bool is_curve(const SweepReport& sweep) {
    return sweep.axes.size() == 1 && !sweep.axes[0].numbers.empty() && sweep.points.size() > 1;
}

std::map<std::string, std::string> flags_of(const SweepReport& sweep, const SweepPoint& point) {
    std::map<std::string, std::string> flags;
    for (std::size_t axis = 0; axis < sweep.axes.size(); ++axis) {
        flags[sweep.axes[axis].name] = sweep.value(point, axis);
    }
    return flags;
}

std::string describe(const SweepReport& sweep, const SweepPoint& point) {
    std::string text = spell(sweep.axes[0].name, sweep.value(point, 0));
    return sweep.axes.size() == 1 ? text : text + ' ' + spell(sweep.axes[1].name, sweep.value(point, 1));
}

std::string losses_of(const SweepPoint& point) {
    return fmt::format("{} lost and {}", plural(point.lost, "frame"), plural(point.failures, "failure"));
}

/// A point that is no evidence has small figures only because little was tried.
const SweepPoint& least_bad(const SweepReport& sweep) {
    const auto badness = [](const SweepPoint& point) {
        return std::tuple(point.verdict.is_unknown(), point.lost + point.unsent, point.failures,
                          point.heap.peak);
    };
    return *std::min_element(
        sweep.points.rbegin(), sweep.points.rend(),
        [&](const SweepPoint& a, const SweepPoint& b) { return badness(a) < badness(b); });
}

std::string step_below(const SweepReport& sweep, std::size_t best) {
    if (best == 0) return "That is the start of the range, so less may do.";
    const SweepPoint& below = sweep.points[best - 1];
    if (below.verdict.is_unknown())
        return "One step below, the run cannot tell: " + below.verdict.doubt.reason + ".";
    return fmt::format("One step below: {}.", losses_of(below));
}

void add_best(const SweepReport& sweep, std::size_t best, Page& page) {
    const SweepPoint& choice = sweep.points[best];
    if (sweep.axes.size() == 2) {
        page.headline = fmt::format("The lossless pair that costs least is {}: {} bytes of heap and pool.",
                                    describe(sweep, choice), choice.ram);
        return;
    }
    page.headline = fmt::format("The smallest lossless setting is {}.", describe(sweep, choice));
    page.explanation.push_back(step_below(sweep, best));
}

/// For a choice, or a setting of which less is better.
std::string lossless_without_best(const SweepReport& sweep) {
    const std::vector<SweepPoint>& points = sweep.points;
    const auto other = std::find_if(points.begin(), points.end(),
                                    [](const SweepPoint& point) { return !point.verdict.is_enough(); });
    if (other == points.end()) return "Nothing fails at any setting.";
    if (is_curve(sweep) && other != points.begin())
        return fmt::format("Nothing fails up to {}.", describe(sweep, *std::prev(other)));
    return fmt::format("Nothing fails at {}.", describe(sweep, least_bad(sweep)));
}

std::string none_lossless(const SweepReport& sweep) {
    const std::vector<SweepPoint>& points = sweep.points;
    const auto is_like_first = [&](const SweepPoint& point) {
        return point.lost == points[0].lost && point.failures == points[0].failures;
    };
    if (std::all_of(points.begin(), points.end(), is_like_first))
        return fmt::format("Every setting has {}.", losses_of(points[0]));
    const SweepPoint& choice = least_bad(sweep);
    if (choice.verdict.is_enough()) {
        return fmt::format("No setting is safe. Even {} has {}, so a smaller one without is luck.",
                           describe(sweep, points.back()), losses_of(points.back()));
    }
    return fmt::format("No setting is lossless. None does better than {}: {}.", describe(sweep, choice),
                       losses_of(choice));
}

/// The point that the reader should look at. Null if the sweep cannot tell.
const SweepPoint* point_in_question(const SweepReport& sweep) {
    if (sweep.best) return &sweep.points[*sweep.best];
    if (sweep.verdict.is_unknown()) return nullptr;
    const SweepPoint& choice = least_bad(sweep);
    return choice.verdict.kind == sweep.verdict.kind ? &choice : &sweep.points.back();
}

/// An application that misbehaves only when memory is short has a fault in how it handles a failure.
void add_misconduct(const SweepReport& sweep, Page& page) {
    const auto misbehaves = [](const SweepPoint& point) { return point.misconduct.has_value(); };
    const auto first = std::ranges::find_if(sweep.points, misbehaves);
    if (first == sweep.points.end()) return;
    page.explanation.push_back(fmt::format(
        "The application misbehaves at {} of {}. At {}, {}.", std::ranges::count_if(sweep.points, misbehaves),
        plural(sweep.points.size(), "point"), describe(sweep, *first), first->misconduct->reason));
}

void add_verdict(const SweepReport& sweep, Page& page) {
    page.mood = sweep.verdict.kind;
    if (sweep.verdict.is_unknown()) return add_doubt(sweep.verdict.doubt, page);
    if (sweep.verdict.kind == Mood::suspect) {
        page.headline = fmt::format("No size helps. Even at {}, {}.", describe(sweep, sweep.points.back()),
                                    sweep.verdict.doubt.reason);
        page.explanation.push_back(sweep.verdict.doubt.remedy + ".");
        return;
    }
    if (sweep.best) {
        add_best(sweep, *sweep.best, page);
    } else {
        page.headline = sweep.verdict.is_enough() ? lossless_without_best(sweep)
                                                  : none_lossless(sweep) + early_end(sweep.error);
    }
    if (const std::optional<Snapshot>& resource = point_in_question(sweep)->first_to_fail) {
        const ResourceWords& words = words_for(*resource);
        page.explanation.push_back(
            fmt::format("The first to fail is {} ({}).", words.phrase, spell(words.setting)));
    }
    add_misconduct(sweep, page);
    const auto unknown = std::count_if(sweep.points.begin(), sweep.points.end(),
                                       [](const SweepPoint& point) { return point.verdict.is_unknown(); });
    if (unknown == 0) return;
    page.explanation.push_back(
        fmt::format("At {} of {} the run is no evidence. Those are marked unknown, and never chosen.",
                    unknown, plural(sweep.points.size(), "point")));
}

/// A look at the best point or, if even that fails, a sweep of what fails there.
std::string next_command(const SweepReport& sweep, Rerun rerun) {
    if (sweep.verdict.is_unknown()) return "";
    const SweepPoint& choice = *point_in_question(sweep);
    Settings settings = sweep.settings;
    for (const auto& [flag, value] : flags_of(sweep, choice)) {
        settings.set(flag, rerun.settings[flag] = value);
    }
    if (!choice.first_to_fail || choice.misconduct) return rerun.command("replay", {{"html", "report.html"}});
    return sweep_command(rerun, *choice.first_to_fail, settings, true);
}

/// Of a long sweep: evenly spread points, and those around the best. With two settings: for each value of the
/// second, the first lossless point or else the last.
std::vector<const SweepPoint*> points_to_list(const SweepReport& sweep) {
    std::vector<const SweepPoint*> listed;
    const std::size_t count = sweep.points.size();
    if (sweep.axes.size() == 2 && count > points_shown) {
        const std::size_t columns = sweep.axes[1].values.size();
        for (std::size_t at = 0; at < std::min(columns, count); ++at) {
            std::size_t i = at;
            while (i + columns < count && !sweep.points[i].verdict.is_enough()) i += columns;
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
    Table table{.alignment = std::string_view("rrrrrrrrrrrr")};
    for (const Axis& axis : sweep.axes) table.heading.push_back(axis.name);
    table.heading.insert(table.heading.end(), {"verdict", "lost", "unsent", "failures", "pool peak",
                                               "heap peak", "fragmentation", "worst search", "RAM"});
    if (has_goodput) table.heading.emplace_back("goodput");
    const SweepPoint* chosen = point_in_question(sweep);
    for (const SweepPoint* point : listed) {
        Row row;
        for (std::size_t axis = 0; axis < sweep.axes.size(); ++axis) row.push_back(sweep.value(*point, axis));
        row.insert(row.end(),
                   {name(point->verdict.kind), std::to_string(point->lost), std::to_string(point->unsent),
                    std::to_string(point->failures), std::to_string(point->pool_peak),
                    std::to_string(point->heap.peak), fmt::format("{:.0f}%", 100 * point->fragmentation),
                    std::to_string(point->heap.longest_search), std::to_string(point->ram)});
        if (has_goodput) row.push_back(describe_rate(point->goodput.value_or(0)));
        table.add(std::move(row), point == chosen);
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

std::string sweep_command(const Rerun& rerun, const Snapshot& resource, const Settings& base,
                          bool goes_beyond) {
    const std::string& sizer = words_for(resource).setting;
    const NumericSetting& setting = *find_numeric_setting(sizer);
    const std::uint64_t capacity = resource.capacity;
    const bool is_heap = resource.resource == Resource::heap;
    const std::uint64_t last =
        std::min(goes_beyond ? std::max<std::uint64_t>(4 * capacity, 64) : capacity, setting.most);
    const std::uint64_t step =
        is_heap ? std::max<std::uint64_t>(last / 64, 512) : detail::divide_up(last, 128);
    const std::uint64_t first = std::max(step, resource.resource == Resource::pbuf_pool ? base.rx_ring : 0);
    const std::string range = fmt::format("{}={}..{}{}", sizer, first, std::max(first, last),
                                          step == 1 ? "" : fmt::format(":{}", step));
    std::map<std::string, std::string> changes{{"sweep", range}, {sizer, ""}};
    if (is_heap && !is_lwip_option(sizer)) {
        changes.insert(
            {{"size-classes", ""}, {"heap", std::string(name(base.heap))}});  // Given classes would not grow.
    }
    return rerun.command("exhaust", changes);
}

}  // namespace pbufkit::app
