#include <fmt/format.h>

#include <cmath>
#include <set>

#include "report/charts.hpp"
#include "report/plot.hpp"
#include "report/wording.hpp"

namespace pbufkit::app {
namespace {

/// Red is kept for losses.
constexpr std::array<std::string_view, detail::holder_count> holder_colours{
    "#8c8c8c", "#5f6b7a", "#3b7dd8", "#a9b4c2", "#39b3a6", "#b5893b", "#9467d0", "#d9c23f",
    "#ee8a35", "#d96fb0", "#9ccc65", "#3d9a50", "#7fc7ee", "#26508f", "#c9b8a0"};

std::string fill_of(std::size_t holder) {
    return fmt::format(R"(fill="{}" shape-rendering="crispEdges")", holder_colours[holder]);
}

double start_of(const Timeline& timeline, std::size_t sample) {
    return static_cast<double>(timeline.interval().count()) * static_cast<double>(sample);
}

Plot::Axis time_axis(const Timeline& timeline) {
    return {0, start_of(timeline, timeline.samples().size()),
            [](double time) { return approximately(Time{std::llround(time)}); }};
}

const Timeline::Level& level_of(const Timeline::Sample& sample, Resource resource) {
    return resource == Resource::heap ? sample.heap : sample.pool;
}

/// The pool's chart also marks the failures of the smaller pools.
std::uint64_t failures_of(const Timeline::Sample& sample, Resource resource) {
    return resource == Resource::heap ? sample.heap_failures : sample.pool_failures + sample.other_failures;
}

std::string figures_of(const Timeline& timeline, std::size_t index, Resource resource) {
    const Timeline::Sample& sample = timeline.samples()[index];
    const Timeline::Level& level = level_of(sample, resource);
    std::string text = fmt::format(
        "{}, from frame {}\nup to {}", approximately(timeline.interval() * static_cast<Time::rep>(index)),
        std::max<std::uint64_t>(sample.frame, 1), plural(level.used, words_for(resource).unit));
    for (std::size_t holder = 0; holder < detail::holder_count; ++holder) {
        if (level.by_holder[holder] != 0) {
            text += fmt::format("\n  {}: {}", name(static_cast<Holder>(holder)), level.by_holder[holder]);
        }
    }
    if (const std::uint64_t failures = failures_of(sample, resource); failures != 0) {
        text += "\n" + plural(failures, "failure");
    }
    return text;
}

void add_legend(Plot& plot, const std::set<std::size_t>& holders) {
    for (const std::size_t holder : holders) {
        plot.add_to_legend(fill_of(holder), name(static_cast<Holder>(holder)));
    }
}

Section occupancy_chart(const Timeline& timeline, const Snapshot& peak, const std::string& title) {
    // A capacity far above the peak would flatten the picture.
    const bool shows_capacity =
        peak.capacity != 0 && peak.capacity <= std::max<std::size_t>(8 * peak.used, 32);
    Plot plot(title, time_axis(timeline),
              {0, 1.1 * static_cast<double>(std::max(peak.used, shows_capacity ? peak.capacity : 0))});
    std::set<std::size_t> holders;
    bool has_failures = false;
    for (std::size_t i = 0; i < timeline.samples().size(); ++i) {
        const Timeline::Sample& sample = timeline.samples()[i];
        const double left = start_of(timeline, i);
        const double right = start_of(timeline, i + 1);
        double bottom = 0;
        for (std::size_t holder = 0; holder < detail::holder_count; ++holder) {
            const double amount = level_of(sample, peak.resource).by_holder[holder];
            if (amount == 0) continue;
            plot.rectangle(left, right, bottom, bottom + amount, fill_of(holder));
            bottom += amount;
            holders.insert(holder);
        }
        if (failures_of(sample, peak.resource) != 0) plot.mark(left, right);
        has_failures |= failures_of(sample, peak.resource) != 0;
        plot.hover(left, right, figures_of(timeline, i, peak.resource));
    }
    if (shows_capacity) {
        plot.limit_line(static_cast<double>(peak.capacity), fmt::format("capacity {}", peak.capacity));
    }
    add_legend(plot, holders);
    if (has_failures) plot.add_to_legend(R"(class="loss")", "failures");
    const bool is_off_chart = !shows_capacity && peak.capacity != 0;
    return {.title = is_off_chart ? fmt::format("{} (the capacity, {}, is far above)", title, peak.capacity)
                                  : title,
            .svg = plot.svg()};
}

Section address_map(const Timeline& timeline) {
    const std::string title = "Heap addresses in use";
    const auto cell = static_cast<double>(timeline.cell_bytes());
    Plot plot(title, time_axis(timeline), {0, cell * Timeline::map_cells});
    std::set<std::size_t> holders;
    for (std::size_t i = 0; i < timeline.samples().size(); ++i) {
        const auto& map = timeline.samples()[i].map;
        for (std::size_t begin = 0, end = 0; begin < map.size(); begin = end) {
            while (end < map.size() && map[end] == map[begin]) ++end;
            if (map[begin] == 0) continue;
            const std::size_t holder = *holders.insert(map[begin] - 1U).first;
            const std::string tip = fmt::format("{}: about {} to {}", name(static_cast<Holder>(holder)),
                                                begin * timeline.cell_bytes(), end * timeline.cell_bytes());
            plot.rectangle(start_of(timeline, i), start_of(timeline, i + 1),
                           cell * static_cast<double>(begin), cell * static_cast<double>(end),
                           fmt::format(R"({} data-tip="{}")", fill_of(holder), tip));
        }
    }
    add_legend(plot, holders);
    return {.title = title, .svg = plot.svg()};
}

}  // namespace

std::vector<Section> timeline_charts(const MemoryReport& memory) {
    if (!memory.timeline) return {};
    return {occupancy_chart(*memory.timeline, memory.of(Resource::pbuf_pool).peak, "Pool buffers in use"),
            occupancy_chart(*memory.timeline, memory.of(Resource::heap).peak, "Heap bytes in use"),
            address_map(*memory.timeline)};
}

}  // namespace pbufkit::app
