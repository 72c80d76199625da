#include <fmt/format.h>

#include <algorithm>

#include "assets.hpp"
#include "render/json.hpp"
#include "render/page.hpp"

namespace pbufkit::app {
namespace {

/// On a phone, a table with more columns than this is shown row by row.
constexpr std::size_t narrow_columns = 4;

std::string escape(std::string_view text) {
    std::string escaped;
    for (const char letter : valid_utf8(printable(text))) {
        const bool is_markup = std::string_view("&<>\"'").find(letter) != std::string_view::npos;
        escaped += is_markup ? fmt::format("&#{};", int{letter}) : std::string(1, letter);
    }
    return escaped;
}

std::string element(std::string_view tag, std::string_view text) {
    return fmt::format("<{0}>{1}</{0}>\n", tag, escape(text));
}

std::string html_cells(const Table& table, const Row& row, std::string_view tag) {
    std::string html;
    for (std::size_t i = 0; i < row.size(); ++i) {
        html += fmt::format(R"(<{0} class="{1}" data-label="{2}">{3}</{0}>)", tag, table.alignment[i],
                            table.heading.empty() ? "" : escape(table.heading[i]), escape(row[i]));
    }
    return html;
}

std::string html_table(const Table& table) {
    if (table.rows.empty()) return "";
    std::string html = table.heading.size() > narrow_columns ? "<table class=\"wide\">\n" : "<table>\n";
    if (!table.heading.empty())
        html += "<thead><tr>" + html_cells(table, table.heading, "th") + "</tr></thead>\n";
    for (std::size_t i = 0; i < table.rows.size(); ++i) {
        const bool is_marked = std::count(table.marked.begin(), table.marked.end(), i) != 0;
        html += (is_marked ? "<tr class=\"marked\">" : "<tr>") + html_cells(table, table.rows[i], "td") +
                "</tr>\n";
    }
    return html + "</table>\n";
}

/// In JSON a '<' can stand only within a string, where its escape means the same and cannot end the element.
void add_figure(std::string& html, const std::string& json) {
    html.reserve(html.size() + json.size() + 2 * page_script.size());  // A figure may have megabytes.
    html += "<figure><script type=\"application/json\">";
    for (const char letter : json)
        html += letter == '<' ? std::string_view("\\u003c") : std::string_view(&letter, 1);
    html += "</script></figure>\n";
}

void add_section(std::string& html, const Section& section) {
    html += "<section>\n" + element("h2", section.title);
    for (const std::string& line : section.lines) html += element("p", line);
    if (section.figure) add_figure(html, section.figure());
    html += html_table(section.table);
    if (!section.figure && !section.verbatim.empty()) {
        html += section.is_for_pasting ? "<pre class=\"paste\">" : "<pre>";
        for (const std::string& line : section.verbatim) html += escape(line) + '\n';
        html += "</pre>\n";
    }
    html += "</section>\n";
}

constexpr std::string_view head = R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
)";

}  // namespace

std::string render_html(const Page& page) {
    std::string html =
        fmt::format("{}{}<style>\n{}</style>\n<body class=\"{}\">\n<header>\n{}", head,
                    element("title", page.title), page_style, name(page.mood), element("h1", page.headline));
    for (const std::string& line : page.explanation) html += element("p", line);
    for (const std::string& line : page.warnings)
        html += "<p class=\"warning\">Warning: " + escape(line) + "</p>\n";
    html += "<p class=\"source\">" + escape(page.title) + "</p>\n</header>\n<main>\n";
    for (const Section& section : page.sections) add_section(html, section);
    if (!page.next_command.empty()) {
        add_section(html, {.title = "Next", .verbatim = {page.next_command}, .is_for_pasting = true});
    }
    html += fmt::format("</main>\n<script>\n\"use strict\";\n{}</script>\n</body>\n</html>\n", page_script);
    return html;
}

}  // namespace pbufkit::app
