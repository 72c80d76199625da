#pragma once

#include <nlohmann/json.hpp>

namespace pbufkit::app {

using Json = nlohmann::ordered_json;

/// With an `indent` of -1 it is one line. Names from the user's files need not be UTF-8.
inline std::string dump(const Json& json, int indent = -1) {
    return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

}  // namespace pbufkit::app
