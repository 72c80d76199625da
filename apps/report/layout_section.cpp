#include <fmt/format.h>

#include "report/figures.hpp"
#include "report/sections.hpp"

namespace pbufkit::app {
namespace {

constexpr std::size_t blocks_shown = 100;
constexpr std::size_t map_width = 64;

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

}  // namespace

Section layout_section(const std::string& title, const std::vector<NamedBlock>& layout, std::size_t capacity,
                       const HeapStep* failure, std::size_t header) {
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
            failure != nullptr && !block.used);
    }
    if (layout.size() > blocks_shown)
        section.table.rows.push_back({"", "", fmt::format("and {} more", layout.size() - blocks_shown)});
    return section;
}

}  // namespace pbufkit::app
