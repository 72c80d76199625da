// A report as words and tables. The terminal and the HTML file show the same page.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace pbufkit::app {

/// The answer that a page gives.
enum class Mood : std::uint8_t { enough, short_of_memory, unknown, suspect };

inline const char* name(Mood mood) {
    return std::array{"enough", "short", "unknown", "suspect"}[static_cast<std::size_t>(mood)];
}

using Row = std::vector<std::string>;

struct Table {
    Row heading{};
    std::string_view alignment{};  ///< 'l' or 'r' for each column.
    std::vector<Row> rows{};
    std::vector<std::size_t> marked{};  ///< The rows that matter most.

    void add(Row row, bool is_marked) {
        if (is_marked) marked.push_back(rows.size());
        rows.push_back(std::move(row));
    }
};

/// All strings are plain text, which the renderers make safe.
struct Section {
    std::string title;
    std::vector<std::string> lines{};
    Table table{};
    std::vector<std::string> verbatim{};  ///< Shown in a fixed-width font.
    bool is_for_pasting = false;          ///< Of `verbatim`.
    /// Gives the JSON that the page's script draws. In HTML that takes the place of `verbatim`.
    std::function<std::string()> figure{};
};

struct Page {
    std::string title;
    Mood mood = Mood::enough;
    std::string headline{};
    std::vector<std::string> explanation{};
    std::vector<Section> sections{};
    std::vector<std::string> warnings{};  ///< On a terminal these go to standard error.
    std::string next_command{};
};

/// Control characters, which a terminal would obey, become '?'.
std::string printable(std::string_view text);

std::string render_text(const Page& page, bool uses_colour);
/// One file that needs no network.
std::string render_html(const Page& page);

}  // namespace pbufkit::app
