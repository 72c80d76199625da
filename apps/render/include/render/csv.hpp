#pragma once

#include <optional>

#include "render/json.hpp"
#include "render/page.hpp"

namespace pbufkit::app {

/// The user's text, quoted. A spreadsheet takes a leading apostrophe to mean "this is no formula".
inline std::string text_cell(std::string_view text) {
    const std::string safe = valid_utf8(printable(text));
    std::string cell = safe.find_first_of("=+-@") == 0 ? "\"'" : "\"";
    for (const char letter : safe) cell.append(letter == '"' ? 2 : 1, letter);
    return cell + '"';
}

template <class T>
std::string optional_cell(const std::optional<T>& value) {
    return value ? std::to_string(*value) : "";
}

}  // namespace pbufkit::app
