#pragma once

#include "report/json_text.hpp"

namespace pbufkit::app {

/// Bytes that are not UTF-8, as in a file name in Latin-1, become U+FFFD, just as they do in the JSON report.
inline std::string valid_utf8(const std::string& text) { return Json::parse(dump(text)).get<std::string>(); }

}  // namespace pbufkit::app
