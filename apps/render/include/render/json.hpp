// What the JSON reports of all commands share. An inline function here would have every file that includes
// this compile nlohmann's parser or serialiser.
#pragma once

#include <nlohmann/json.hpp>
#include <optional>

namespace pbufkit::app {

using Json = nlohmann::ordered_json;

/// With an `indent` of -1 it is one line. Names from the user's files need not be UTF-8.
std::string dump(const Json& json, int indent = -1);

/// Bytes that are not UTF-8, as in a file name in Latin-1, become U+FFFD, just as they do in the JSON report.
std::string valid_utf8(const std::string& text);

template <class T>
Json or_null(const std::optional<T>& value) {
    return value ? Json(*value) : Json();
}

Json new_document();
std::string text_of(const Json& document);
void add_messages(Json& document, const std::vector<std::string>& warnings, const std::string& error);

}  // namespace pbufkit::app
