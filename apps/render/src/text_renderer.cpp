#include <fmt/color.h>
#include <fmt/format.h>

#include <algorithm>

#include "render/page.hpp"
#include "support/text.hpp"

namespace pbufkit::app {
namespace {

constexpr std::size_t line_width = 100;

/// Counts characters, by leaving out UTF-8's continuation bytes.
std::size_t width_of(std::string_view text) {
    return static_cast<std::size_t>(
        std::count_if(text.begin(), text.end(), [](char byte) { return (byte & 0xC0) != 0x80; }));
}

std::string wrap(std::string_view text, std::string_view indent) {
    const std::string safe = printable(text);
    std::string wrapped(indent);
    std::size_t column = indent.size();
    for (const std::string_view word : split(safe, " ")) {
        if (column > indent.size()) {
            const bool fits = column + 1 + word.size() <= line_width;
            wrapped += fits ? " " : fmt::format("\n{}", indent);
            column = fits ? column + 1 : indent.size();
        }
        wrapped += word;
        column += word.size();
    }
    return wrapped + '\n';
}

std::string render_table(const Table& table) {
    std::vector<std::size_t> widths(table.alignment.size());
    std::vector<const Row*> rows;
    if (!table.heading.empty() && !table.rows.empty()) rows.push_back(&table.heading);
    for (const Row& row : table.rows) rows.push_back(&row);
    for (const Row* row : rows) {
        for (std::size_t i = 0; i < row->size(); ++i) widths[i] = std::max(widths[i], width_of((*row)[i]));
    }
    std::string text;
    for (const Row* row : rows) {
        std::string line;
        for (std::size_t i = 0; i < row->size(); ++i) {
            const std::string cell = printable((*row)[i]);
            line += table.alignment[i] == 'r' ? fmt::format("  {:>{}}", cell, widths[i])
                                              : fmt::format("  {:<{}}", cell, widths[i]);
        }
        text += line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
    }
    return text;
}

}  // namespace

std::string printable(std::string_view text) {
    std::string safe(text);
    for (std::size_t i = 0; i < safe.size(); ++i) {
        const auto byte = static_cast<unsigned char>(safe[i]);
        const bool is_c1 = i != 0 && safe[i - 1] == '\xC2' && byte >= 0x80 && byte < 0xA0;
        if (is_c1) safe[i - 1] = '?';
        if (is_c1 || byte < ' ' || byte == 0x7F) safe[i] = '?';
    }
    return safe;
}

std::string render_text(const Page& page, bool uses_colour) {
    const auto styled = [&](fmt::text_style style, const std::string& text) {
        return uses_colour ? fmt::format(style, "{}", text) : text;
    };
    constexpr std::array colours{fmt::terminal_color::green, fmt::terminal_color::red,
                                 fmt::terminal_color::yellow, fmt::terminal_color::red};
    const fmt::text_style mood = fmt::fg(colours[static_cast<std::size_t>(page.mood)]);
    std::string text = styled(fmt::emphasis::bold | mood, printable(page.headline)) + '\n';
    for (const std::string& line : page.explanation) text += wrap(line, "");
    for (const Section& section : page.sections) {
        if (section.lines.empty() && section.table.rows.empty() && section.verbatim.empty()) continue;
        text += '\n' + styled(fmt::emphasis::bold, printable(section.title)) + '\n';
        for (const std::string& line : section.lines) text += wrap(line, "  ");
        text += render_table(section.table);
        for (const std::string& line : section.verbatim) text += "  " + printable(line) + '\n';
    }
    if (!page.next_command.empty()) {
        text += "\nNext: " + styled(fmt::emphasis::bold, printable(page.next_command)) + '\n';
    }
    return text;
}

}  // namespace pbufkit::app
