#include <fmt/format.h>

#include "report/pages.hpp"
#include "report/wording.hpp"

namespace pbufkit::app {

std::string Rerun::command(std::string_view verb, const std::map<std::string, std::string>& changes) const {
    std::string text = fmt::format("pbufkit {}{}{}", verb, input.empty() ? "" : " ", input);
    for (const auto& [flag, value] : settings) {
        if (!changes.contains(flag)) text += fmt::format(" --{} {}", flag, shell_quote(value));
    }
    for (const auto& [flag, value] : changes) {
        if (!value.empty()) text += fmt::format(" --{} {}", flag, shell_quote(value));
    }
    return text + preprocessor_flags;
}

std::string Rerun::sweep(Resource resource, const Settings& base, std::uint64_t capacity,
                         bool goes_beyond) const {
    const NumericSetting& setting = *find_numeric_setting(words_for(resource).flag);
    const bool is_heap = setting.name == "heap-size";
    const std::uint64_t last =
        std::min(goes_beyond ? std::max<std::uint64_t>(4 * capacity, 64) : capacity, setting.most);
    const std::uint64_t step =
        is_heap ? std::max<std::uint64_t>(last / 64, 512) : detail::divide_up(last, 128);
    const std::uint64_t first = std::max(step, resource == Resource::pbuf_pool ? base.rx_ring : 0);
    const std::string range = fmt::format("{}={}..{}{}", setting.name, first, std::max(first, last),
                                          step == 1 ? "" : fmt::format(":{}", step));
    std::map<std::string, std::string> changes{{"sweep", range}, {std::string(setting.name), ""}};
    if (is_heap) {
        changes.insert(
            {{"size-classes", ""}, {"heap", std::string(name(base.heap))}});  // Given classes would not grow.
    }
    return command("exhaust", changes);
}

}  // namespace pbufkit::app
