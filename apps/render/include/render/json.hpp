// What the JSON reports of all commands share.
#pragma once

#include <nlohmann/json.hpp>
#include <optional>

namespace pbufkit::app {

using Json = nlohmann::ordered_json;

/// With an `indent` of -1 it is one line. Names from the user's files need not be UTF-8.
inline std::string dump(const Json& json, int indent = -1) {
    return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

/// Bytes that are not UTF-8, as in a file name in Latin-1, become U+FFFD, just as they do in the JSON report.
inline std::string valid_utf8(const std::string& text) { return Json::parse(dump(text)).get<std::string>(); }

template <class T>
Json or_null(const std::optional<T>& value) {
    return value ? Json(*value) : Json();
}

inline Json new_document() { return {{"version", 1}}; }

inline std::string text_of(const Json& document) { return dump(document, 2) + '\n'; }

inline void add_messages(Json& document, const std::vector<std::string>& warnings, const std::string& error) {
    document["warnings"] = warnings;
    if (!error.empty()) document["error"] = error;
}

}  // namespace pbufkit::app
