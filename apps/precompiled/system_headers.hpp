// What most files include. GCC builds without this, so a missing include is still found.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <chrono>
#include <deque>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <nlohmann/json.hpp>
#include <optional>
#include <random>
#include <set>
#include <span>
#include <unordered_map>
#include <vector>

/// Never called. The templates that it uses are instantiated here, and not again in each file.
inline std::string use_common_templates(nlohmann::ordered_json& json, std::vector<std::string> texts) {
    json["text"] = texts.front();
    json[texts.front()] = texts;
    json.push_back({{"int", 1}, {"unsigned", 1U}, {"size", 1UL}, {"double", 1.0}, {"bool", true}});
    texts.push_back(fmt::format("{} {} {} {}", texts.front(), std::string_view(), 1, 1UL));
    return fmt::format("{}", fmt::join(texts, ""));
}
