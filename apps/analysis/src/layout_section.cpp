#include <fmt/format.h>

#include "analysis/sections.hpp"
#include "render/json.hpp"

namespace pbufkit::app {
namespace {

constexpr std::size_t blocks_shown = 100;
constexpr std::size_t map_width = 64;
/// More than a screen has pixels across.
constexpr std::size_t most_pieces = 2000;

std::string draw(const std::vector<NamedBlock>& layout, std::size_t capacity) {
    std::array<std::size_t, map_width> used{};  // In 64ths of a byte, so that a full cell holds `capacity`.
    for (const auto& [block, id] : layout) {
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

std::string layout_figure(const std::vector<NamedBlock>& layout, std::optional<Refusal> failure,
                          std::size_t header) {
    const Block& last = layout.back().block;
    return dump(
        {{"kind", "layout"},
         {"begin", layout.front().block.offset},
         {"end", last.offset + last.size},
         {"header", header},
         {"pieces", pieces_of(layout)},
         {"failure",
          !failure ? Json() : Json{{"request", failure->request}, {"largestHole", failure->largest_hole}}}});
}

}  // namespace

Section layout_section(const std::string& title, const std::vector<NamedBlock>& layout, std::size_t capacity,
                       std::optional<Refusal> failure, std::size_t header) {
    Section section{
        .title = title,
        .table = {{"header at", "bytes", "block"}, "rrl"},
        .verbatim = {"", draw(layout, capacity),
                     fmt::format("0{:^{}}{:>9}", "█ used  ▒ partly  · free", map_width - 10, capacity)}};
    if (!layout.empty())
        section.figure = [&layout, failure, header] { return layout_figure(layout, failure, header); };
    for (const auto& [block, id] : std::span(layout).first(std::min(layout.size(), blocks_shown))) {
        section.table.add(
            {std::to_string(block.offset), std::to_string(block.size - header), block.used ? id : "(free)"},
            failure && !block.used);
    }
    if (layout.size() > blocks_shown)
        section.table.rows.push_back({"", "", fmt::format("and {} more", layout.size() - blocks_shown)});
    return section;
}

}  // namespace pbufkit::app
