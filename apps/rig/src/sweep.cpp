#include "rig/sweep.hpp"

#include <fmt/format.h>

#include <set>

#include "rig/every_core.hpp"
#include "support/interrupt.hpp"
#include "support/text.hpp"

namespace pbufkit::app {
namespace {

Failure too_many_points() {
    return {fmt::format("the sweep has more than {} points", max_sweep_points),
            "Narrow the range, or give a step as in heap-size=2000..16000:500"};
}

void add_range(std::string_view name, const NumericSetting& setting, std::string_view text,
               std::set<std::uint64_t>& numbers) {
    const std::string what = fmt::format("--sweep {}", name);
    const auto number = [&](std::string_view part) {
        return parse(what, part, setting.unit, setting.least, setting.most);
    };
    const std::size_t dots = text.find("..");
    const std::size_t colon = text.find(':');
    const std::uint64_t first = number(text.substr(0, dots));
    const std::uint64_t last =
        dots == std::string::npos ? first : number(text.substr(dots + 2, colon - dots - 2));
    const std::uint64_t step = colon == std::string::npos ? 1
                                                          : parse(what + " step", text.substr(colon + 1),
                                                                  setting.unit, 1, setting.most);
    if (last < first) {
        throw Failure(fmt::format("{}={} runs backwards", what, text), "Put the smaller value first");
    }
    if ((last - first) / step + numbers.size() >= max_sweep_points) throw too_many_points();
    for (std::uint64_t value = first; value <= last; value += step) numbers.insert(value);
}

Settings settings_at(const SweepReport& report, const SweepPoint& point) {
    Settings settings = report.settings;
    for (std::size_t axis = 0; axis < report.axes.size(); ++axis) {
        settings.set(report.axes[axis].name, report.value(point, axis));
    }
    settings.validate();
    return settings;
}

void lay_out_points(SweepReport& report) {
    const std::vector<Axis>& axes = report.axes;
    if (axes.size() > 2 || (axes.size() == 2 && axes[0].name == axes[1].name)) {
        throw Failure("a sweep takes one setting, or two different ones", "Leave out a --sweep");
    }
    const std::size_t columns = axes.size() == 2 ? axes[1].values.size() : 1;
    if (axes[0].values.size() * columns > max_sweep_points) throw too_many_points();
    for (std::size_t i = 0; i < axes[0].values.size() * columns; ++i) {
        SweepPoint& point = report.points.emplace_back(SweepPoint{.place = {i / columns, i % columns}});
        point.ram = settings_at(report, point).buffer_ram();  // Also refuses a bad point before any is run.
    }
}

void summarise(const Report& run, SweepPoint& point) {
    const MemoryReport& memory = run.memory;
    point.verdict = verdict_on(run);
    point.misconduct = misconduct_in(run);
    if (run.lwip.exists()) point.ram = run.lwip.buffer_ram();
    point.lost = run.lost;
    point.unsent = run.unsent;
    point.failures = memory.failures();
    point.pool_peak = memory.of(Resource::pbuf_pool).peak.used;
    point.heap = memory.heap;
    const Snapshot& peak = memory.of(Resource::heap).peak;
    const std::size_t free = memory.heap.capacity - memory.heap.overhead - peak.used;
    if (peak.used != 0 && free != 0) {
        point.fragmentation = 1 - static_cast<double>(peak.largest_hole) / static_cast<double>(free);
    }
    if (run.traffic) point.goodput = run.traffic->goodput();
    if (!memory.first_failure) return;
    point.first_to_fail = memory.first_failure->snapshot;
    point.first_to_fail->holders = {};
}

/// The start of the highest run of lossless points, if nothing fails above it.
std::optional<std::size_t> smallest_lossless(const std::vector<SweepPoint>& points) {
    std::size_t end = points.size();
    while (end != 0 && points[end - 1].verdict.is_unknown()) --end;
    std::size_t begin = end;
    while (begin != 0 && points[begin - 1].verdict.is_enough()) --begin;
    return begin == end ? std::nullopt : std::optional(begin);
}

std::optional<std::size_t> cheapest_lossless(const std::vector<SweepPoint>& points) {
    std::optional<std::size_t> best;
    for (std::size_t i = 0; i < points.size(); ++i) {
        if (points[i].verdict.is_enough() && (!best || points[i].ram < points[*best].ram)) best = i;
    }
    return best;
}

void judge(SweepReport& report, std::size_t planned) {
    const std::vector<SweepPoint>& points = report.points;
    if (is_interrupted) {
        report.error = interruption().what();
        report.verdict = decide(
            false, {ended_early(fmt::format("at point {} of {}", points.size(), planned), report.error)});
        return;
    }
    if (report.axes.size() == 2) report.best = cheapest_lossless(points);
    if (report.axes.size() == 1 && !report.axes[0].numbers.empty()) report.best = smallest_lossless(points);
    // A size at which nothing fails, below one at which something does, is luck.
    const bool any_will_do = report.axes.size() == 1 && !report.axes[0].is_capacity();
    const auto is_enough = [](const SweepPoint& point) { return point.verdict.is_enough(); };
    if (report.best || (any_will_do && std::any_of(points.begin(), points.end(), is_enough))) return;
    if (const std::optional<Doubt>& misconduct = points.back().misconduct) {
        report.verdict = {RunVerdict::Kind::suspect, *misconduct};
        return;
    }
    const auto doubtful = std::find_if(points.rbegin(), points.rend(),
                                       [](const SweepPoint& point) { return point.verdict.is_unknown(); });
    const bool largest_is_short = report.axes.size() == 1 && !any_will_do && points.back().verdict.is_short();
    report.verdict = doubtful == points.rend() || largest_is_short ? decide(true, {}) : doubtful->verdict;
}

}  // namespace

bool Axis::is_capacity() const {
    constexpr std::array<std::string_view, 7> capacities{
        "heap-size",       "pool-size",   "descriptors", "references", "reassembly-datagrams",
        "tcp-connections", "tcp-segments"};
    return is_lwip_option(name) || std::count(capacities.begin(), capacities.end(), name) != 0;
}

Axis Axis::parse(const std::string& text) {
    const std::size_t equals = text.find('=');
    Axis axis{.name = setting_named(text.substr(0, equals))};
    const NumericSetting* setting = find_numeric_setting(axis.name);
    const std::string list = equals == std::string::npos ? "" : text.substr(equals + 1);
    const std::vector<std::string_view> parts = split(list, ",");
    if (parts.empty() || (setting == nullptr && axis.name != "heap" && axis.name != "policy")) {
        throw Failure(fmt::format("--sweep '{}' is not understood", text),
                      "Name a memory, TCP or device flag and its values, as in pool-size=1..64, "
                      "heap-size=2000..16000:500 or heap=first-fit,tlsf");
    }
    if (setting == nullptr) {
        for (const std::string_view part : parts) axis.values.push_back(lower_case(part));
        return axis;
    }
    std::set<std::uint64_t> numbers;
    for (const std::string_view part : parts) add_range(axis.name, *setting, part, numbers);
    axis.numbers.assign(numbers.begin(), numbers.end());
    for (const std::uint64_t number : numbers) axis.values.push_back(format(number, setting->unit));
    return axis;
}

SweepReport sweep(const std::vector<Axis>& axes, const Settings& base, const Run& run,
                  const Progress& progress) {
    SweepReport report;
    report.settings = base;
    report.axes = axes;
    lay_out_points(report);
    bool runs_lwip = false;
    const std::size_t count = report.points.size();
    const auto run_point = [&](std::size_t i, const Progress& of_point) {
        Report result = run(settings_at(report, report.points[i]), of_point);
        summarise(result, report.points[i]);
        if (i == 0) std::tie(report.source, runs_lwip) = std::pair(result.source, result.lwip.exists());
        // The last point has the most memory, so its warnings are about the input and not about the size.
        if (i + 1 == count) std::tie(report.warnings, report.error) = std::tie(result.warnings, result.error);
    };
    report.points.resize(run_on_every_core(count, run_point, progress));
    report.settings.lwip.is_found = runs_lwip;
    judge(report, count);
    return report;
}

}  // namespace pbufkit::app
