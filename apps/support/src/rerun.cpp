#include "support/rerun.hpp"

#include <fmt/format.h>

#include "support/units.hpp"

namespace pbufkit::app {

std::string spell(std::string_view setting) {
    return fmt::format("{}{}", is_lwip_option(setting) ? "" : "--", setting);
}

std::string spell(std::string_view setting, const std::string& value) {
    return is_lwip_option(setting) ? fmt::format("--set {}={}", setting, shell_quote(value))
                                   : fmt::format("--{} {}", setting, shell_quote(value));
}

std::string Rerun::command(std::string_view verb, const std::map<std::string, std::string>& changes) const {
    std::string text = fmt::format("pbufkit {}{}{}", verb, input.empty() ? "" : " ", input);
    for (const auto& [flag, value] : settings) {
        if (!changes.contains(flag)) text += ' ' + spell(flag, value);
    }
    for (const auto& [flag, value] : changes) {
        if (!value.empty()) text += ' ' + spell(flag, value);
    }
    return text + app_arguments + preprocessor_flags;
}

}  // namespace pbufkit::app
