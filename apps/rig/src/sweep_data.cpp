#include <fmt/format.h>

#include "analysis/json.hpp"
#include "rig/sweep.hpp"

namespace pbufkit::app {
namespace {

Json value_of(const SweepReport& sweep, const SweepPoint& point, std::size_t index) {
    const Axis& axis = sweep.axes[index];
    if (axis.numbers.empty()) return sweep.value(point, index);
    const std::uint64_t number = axis.numbers[point.place[index]];
    return find_numeric_setting(axis.name)->unit == Unit::time ? Json(seconds(as_time(number)))
                                                               : Json(number);
}

Json point_json(const SweepReport& sweep, const SweepPoint& point) {
    Json json{{"value", value_of(sweep, point, 0)}};
    if (sweep.axes.size() == 2) json["second_value"] = value_of(sweep, point, 1);
    add_verdict(json, point.verdict);
    json.update({{"lost", point.lost},
                 {"unsent", point.unsent},
                 {"failures", point.failures},
                 {"pool_peak", point.pool_peak},
                 {"heap_peak", point.heap.peak},
                 {"fragmentation", point.fragmentation},
                 {"worst_search", point.heap.longest_search},
                 {"ram", point.ram}});
    if (point.misconduct) json["misconduct"] = point.misconduct->reason;
    if (point.goodput) json["goodput"] = *point.goodput;
    return json;
}

}  // namespace

std::string to_json(const SweepReport& sweep) {
    Json document = new_document();
    add_verdict(document, sweep.verdict);
    document["source"] = sweep.source;
    document["sweep"] = sweep.axes[0].name;
    if (sweep.axes.size() == 2) document["second_sweep"] = sweep.axes[1].name;
    for (const SweepPoint& point : sweep.points) document["points"].push_back(point_json(sweep, point));
    document["smallest_lossless"] = sweep.best ? value_of(sweep, sweep.points[*sweep.best], 0) : Json();
    if (sweep.axes.size() == 2) {
        document["cheapest_lossless"] = sweep.best ? point_json(sweep, sweep.points[*sweep.best]) : Json();
    }
    document["settings"] = json_of(sweep.settings);
    add_messages(document, sweep.warnings, sweep.error);
    return text_of(document);
}

std::string to_csv(const SweepReport& sweep) {
    std::string csv;
    for (const Axis& axis : sweep.axes) csv += axis.name + ',';
    csv += "lost,failures,pool_peak,heap_peak,fragmentation,worst_search,ram,goodput,unsent,verdict\n";
    for (const SweepPoint& point : sweep.points) {
        for (std::size_t i = 0; i < sweep.axes.size(); ++i) {
            const Axis& axis = sweep.axes[i];
            csv += (axis.numbers.empty() ? sweep.value(point, i)
                                         : std::to_string(axis.numbers[point.place[i]])) +
                   ',';
        }
        csv += fmt::format("{},{},{},{},{:.3f},{},{},{},{},{}\n", point.lost, point.failures, point.pool_peak,
                           point.heap.peak, point.fragmentation, point.heap.longest_search, point.ram,
                           point.goodput ? fmt::format("{:.0f}", *point.goodput) : "", point.unsent,
                           name(point.verdict.kind));
    }
    return csv;
}

}  // namespace pbufkit::app
