#include "report/figures.hpp"

#include <fmt/format.h>

#include "report/json_text.hpp"
#include "report/page.hpp"
#include "report/wording.hpp"

namespace pbufkit::app {
namespace {

/// More than a screen has pixels across.
constexpr std::size_t most_pieces = 2000;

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

Json sweep_figure(std::string_view kind, const SweepReport& sweep, const Measure& measure) {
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
    return figure;
}

/// Blocks too small to see are joined, with the holes between them.
Json pieces_of(const std::vector<NamedBlock>& layout) {
    const Block& last = layout.back().block;
    const std::size_t least = layout.size() <= most_pieces ? 0 : (last.offset + last.size) / most_pieces;
    Json pieces = Json::array();
    for (auto first = layout.begin(); first != layout.end();) {
        auto end = std::next(first);
        std::size_t size = first->block.size;
        for (; end != layout.end() && size < least && end->block.size < least; ++end) size += end->block.size;
        const auto used = static_cast<std::size_t>(
            std::count_if(first, end, [](const NamedBlock& each) { return each.block.used; }));
        if (used != 0) {
            pieces.push_back(
                {{"begin", first->block.offset},
                 {"size", size},
                 {"name", end - first == 1 ? printable(first->id.substr(0, 80)) : plural(used, "block")}});
        }
        first = end;
    }
    return pieces;
}

}  // namespace

std::string curve_figure(const SweepReport& sweep, const Measure& measure) {
    return dump(sweep_figure("curve", sweep, measure));
}

std::string grid_figure(const SweepReport& sweep, const Measure& measure) {
    return dump(sweep_figure("grid", sweep, measure));
}

std::string layout_figure(const std::vector<NamedBlock>& layout, const HeapStep* failure,
                          std::size_t header) {
    const Block& last = layout.back().block;
    return dump({{"kind", "layout"},
                 {"begin", layout.front().block.offset},
                 {"end", last.offset + last.size},
                 {"header", header},
                 {"pieces", pieces_of(layout)},
                 {"failure", failure == nullptr ? Json()
                                                : Json{{"request", failure->size},
                                                       {"largestHole", failure->largest_hole}}}});
}

}  // namespace pbufkit::app
