#include <fmt/format.h>

#include "assets.hpp"
#include "report/page.hpp"

namespace pbufkit::app {
namespace {

std::string element(std::string_view tag, std::string_view text) {
    return fmt::format("<{0}>{1}</{0}>\n", tag, escape_html(printable(text)));
}

std::string html_row(const Row& row, std::string_view alignment, std::string_view tag) {
    std::string html = "<tr>";
    for (std::size_t i = 0; i < row.size(); ++i) {
        html += fmt::format("<{0}{1}>{2}</{0}>", tag, alignment[i] == 'r' ? " class=\"r\"" : "",
                            escape_html(printable(row[i])));
    }
    return html + "</tr>\n";
}

std::string html_section(const Section& section) {
    std::string html = "<section>\n" + element("h2", section.title);
    for (const std::string& line : section.lines) html += element("p", line);
    html += section.svg;
    if (const Table& table = section.table; !table.rows.empty()) {
        html += "<table>\n" + (table.heading.empty() ? "" : html_row(table.heading, table.alignment, "th"));
        for (const Row& row : table.rows) html += html_row(row, table.alignment, "td");
        html += "</table>\n";
    }
    if (section.svg.empty() && !section.verbatim.empty()) {
        html += "<pre>";
        for (const std::string& line : section.verbatim) html += escape_html(printable(line)) + '\n';
        html += "</pre>\n";
    }
    return html + "</section>\n";
}

}  // namespace

std::string escape_html(std::string_view text) {
    std::string escaped;
    for (const char letter : text) {
        const bool is_markup = std::string_view("&<>\"'").find(letter) != std::string_view::npos;
        escaped += is_markup ? fmt::format("&#{};", int{letter}) : std::string(1, letter);
    }
    return escaped;
}

std::string render_html(const Page& page) {
    std::string html = fmt::format(
        "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
        "<meta name=\"viewport\" content=\"width=device-width, "
        "initial-scale=1\">\n{}<style>\n{}</style>\n<body>\n"
        "<p class=\"source\">{}</p>\n<header class=\"{}\">\n{}",
        element("title", page.title), page_style, escape_html(printable(page.title)), name(page.mood),
        element("h1", page.headline));
    for (const std::string& line : page.explanation) html += element("p", line);
    html += "</header>\n";
    if (!page.warnings.empty()) html += html_section({.title = "Warnings", .lines = page.warnings});
    for (const Section& section : page.sections) html += html_section(section);
    if (!page.next_command.empty()) html += html_section({.title = "Next", .verbatim = {page.next_command}});
    return html + fmt::format("<div id=\"tip\" hidden></div>\n<script>\n{}</script>\n</body>\n</html>\n",
                              page_script);
}

}  // namespace pbufkit::app
