#include "render/json.hpp"

namespace pbufkit::app {

std::string dump(const Json& json, int indent) {
    return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

std::string valid_utf8(const std::string& text) { return Json::parse(dump(text)).get<std::string>(); }

Json new_document() { return {{"version", 1}}; }

std::string text_of(const Json& document) { return dump(document, 2) + '\n'; }

void add_messages(Json& document, const std::vector<std::string>& warnings, const std::string& error) {
    document["warnings"] = warnings;
    if (!error.empty()) document["error"] = error;
}

}  // namespace pbufkit::app
