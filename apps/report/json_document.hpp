// What the JSON reports of all commands share.
#pragma once

#include <optional>

#include "analysis/verdict.hpp"
#include "report/json_text.hpp"

namespace pbufkit::app {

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

inline void add_verdict(Json& document, const RunVerdict& verdict) {
    document["verdict"] = name(verdict.kind);
    document["verdict_reason"] =
        verdict.is_unknown() ? Json(verdict.doubt.reason + ". " + verdict.doubt.remedy + ".") : Json();
}

}  // namespace pbufkit::app
