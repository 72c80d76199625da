#include <fmt/format.h>

#include "options/report.hpp"
#include "options/rules.hpp"
#include "options/sdkconfig.hpp"
#include "options/static_ram.hpp"

namespace pbufkit::app::lwip {
namespace {

Section values_section(const Options& options) {
    Table table{{"option", "value", "origin", ""}, "lrll"};
    for (const Option& option : options.all) {
        if (!option.is_shown) continue;
        table.rows.push_back({option.name, option.value ? std::to_string(*option.value) : "?",
                              option.origin == "default" ? "lwIP's default" : option.origin,
                              option.certain ? "" : "uncertain"});
    }
    return {.title = "Values", .table = table};
}

Section ram_section(const Options& options) {
    const auto known = [](std::optional<std::size_t> bytes) { return bytes ? std::to_string(*bytes) : "?"; };
    const std::vector<RamItem> items = static_ram(options);
    Table table{{"", "each", "bytes"}, "lrr"};
    for (const RamItem& item : items) {
        table.rows.push_back({std::string(item.option),
                              item.element_size == 0 || !item.bytes ? "" : std::to_string(item.element_size),
                              known(item.bytes)});
    }
    table.rows.push_back({"total", "", known(total_of(items))});
    return {.title = "Static RAM on a Cortex-M", .table = table};
}

Section regions_section(const Options& options) {
    Table table{{"", "from", "to", "bytes"}, "lrrr"};
    for (const Region& region : options.regions) {
        table.rows.push_back({region.name, fmt::format("{:#010x}", region.begin),
                              fmt::format("{:#010x}", region.end()), std::to_string(region.size)});
    }
    return {.title = "Where the heap and the pools lie", .table = table};
}

/// `suspected` counts the rules that are broken as the file reads, but may not be in the build.
std::string headline_on(const Options& options, std::size_t errors, std::size_t suspected, bool has_doubts) {
    const std::string subject = options.release ? "lwIP " + name(*options.release) : "lwIP";
    if (errors != 0) return fmt::format("{} would not compile: {} broken.", subject, plural(errors, "rule"));
    if (suspected != 0)
        return fmt::format("Cannot tell whether {} compiles: {} may be broken.", subject,
                           plural(suspected, "rule"));
    if (std::ranges::count(options.doubts, Severity::warning, &Problem::severity) != 0)
        return "The firmware was built, but lwIP's heap or a pool overlaps other memory.";
    if (options.waived_rules) {
        return has_doubts ? "The firmware was built, but not all of its options could be read."
                          : "The firmware was built with these options.";
    }
    if (options.has_only_defaults)
        return fmt::format("Cannot tell whether {} compiles: none of its memory options was found in {}.",
                           subject, options.source);
    if (has_doubts)
        return fmt::format("Cannot tell whether {} compiles: not all of the options could be read.", subject);
    return fmt::format("None of the compile-time rules of {} is broken.",
                       options.release && is_known(*options.release) ? subject : "lwIP 2.2");
}

}  // namespace

Page options_page(const Options& options, const std::vector<Problem>& problems, const Rerun& rerun) {
    const auto count = [&](Severity severity) {
        return static_cast<std::size_t>(std::ranges::count(problems, severity, &Problem::severity));
    };
    Page page{.title = "pbufkit: " + options.source, .mood = verdict_on(problems).kind};
    const auto doubts = std::ranges::count(options.doubts, Severity::unknown, &Problem::severity);
    page.headline = headline_on(options, count(Severity::error),
                                count(Severity::unknown) - static_cast<std::size_t>(doubts), doubts != 0);
    if (count(Severity::warning) != 0) {
        page.explanation.push_back(plural(count(Severity::warning), "warning") +
                                   " of what will fail at run time.");
    }
    for (const auto& [severity, title] : {std::pair{Severity::error, "What stops the build"},
                                          {Severity::warning, "What will fail when it is used"},
                                          {Severity::unknown, "What is not known"},
                                          {Severity::note, "What might fail, or is worth knowing"}}) {
        Section listed{.title = title};
        for (const Problem& problem : problems) {
            if (problem.severity == severity)
                listed.lines.push_back(fmt::format("{}: {}", name(severity), problem.message));
        }
        if (!listed.lines.empty()) page.sections.push_back(listed);
    }
    page.sections.push_back(values_section(options));
    if (!options.is_esp_idf()) page.sections.push_back(ram_section(options));
    if (!options.regions.empty()) page.sections.push_back(regions_section(options));
    page.next_command = "pbufkit size CAPTURE" + (rerun.input.empty() ? "" : " --lwipopts " + rerun.input) +
                        rerun.preprocessor_flags;
    return options.is_esp_idf() ? in_sdkconfig_terms(page) : page;
}

}  // namespace pbufkit::app::lwip
