#include "support/rerun.hpp"

#include <fmt/format.h>

#include "support/units.hpp"

namespace pbufkit::app {

std::string Rerun::command(std::string_view verb, const std::map<std::string, std::string>& changes) const {
    std::string text = fmt::format("pbufkit {}{}{}", verb, input.empty() ? "" : " ", input);
    for (const auto& [flag, value] : settings) {
        if (!changes.contains(flag)) text += fmt::format(" --{} {}", flag, shell_quote(value));
    }
    for (const auto& [flag, value] : changes) {
        if (!value.empty()) text += fmt::format(" --{} {}", flag, shell_quote(value));
    }
    return text + app_arguments + preprocessor_flags;
}

}  // namespace pbufkit::app
