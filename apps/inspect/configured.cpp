#include "inspect/configured.hpp"

#include <fmt/format.h>

#include "inspect/pool_names.hpp"
#include "lwip/options/rules.hpp"

namespace pbufkit::app::inspect {
namespace {

/// lwIP rounds MEM_SIZE up to the alignment.
constexpr std::uint64_t heap_rounding = 64;

std::optional<std::uint64_t> certain_value(const lwip::Options& options, std::string_view name) {
    for (const lwip::Option& option : options.all) {
        if (option.name == name && option.certain) return options.count(name);
    }
    return std::nullopt;
}

}  // namespace

std::vector<std::string> differences(const Inspection& inspection, const lwip::Options& options) {
    std::vector<std::string> sentences;
    for (const Usage& usage : inspection.usage) {
        const std::string option = option_for(usage.pool);
        const std::optional<std::uint64_t> value = certain_value(options, option);
        // The number of timers follows from the release of lwIP too.
        if (!value || usage.capacity.value_or(0) == 0 || usage.pool == "SYS_TIMEOUT") continue;
        if (usage.capacity.value_or(0) - *value >= (usage.pool == heap_name ? heap_rounding : 1)) {
            sentences.push_back(fmt::format("{} is {} in {}, but {} on the device. Is it the same build?",
                                            option, *value, options.source, usage.capacity.value_or(0)));
        }
    }
    return sentences;
}

void add_options(const lwip::Options& options, Inspection& inspection) {
    for (const std::string& sentence : differences(inspection, options))
        inspection.warnings.push_back(sentence);
    lwip::Options changed = options;
    for (Shortage& shortage : inspection.ran_out) {
        const std::optional<std::uint64_t> value = certain_value(options, shortage.option);
        if (!shortage.configured) shortage.configured = value;
        if (const std::optional<std::uint64_t> size = next_size(shortage); size && value)
            changed.set(shortage.option, *size, "inspect");
    }
    for (const lwip::Problem& problem : lwip::check_rules(changed)) {
        if (problem.severity == lwip::Severity::error)
            inspection.warnings.push_back("With the new sizes: " + problem.message);
    }
}

}  // namespace pbufkit::app::inspect
