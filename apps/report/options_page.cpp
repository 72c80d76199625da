#include <fmt/format.h>

#include "lwip/options/static_ram.hpp"
#include "report/pages.hpp"

namespace pbufkit::app {
namespace {

using lwip::Severity;

Section values_section(const lwip::Options& options) {
    Table table{{"option", "value", "origin"}, "lrll"};
    for (const lwip::Option& option : options.all) {
        if (!option.is_shown) continue;
        table.rows.push_back({option.name, option.value ? std::to_string(*option.value) : "?",
                              option.origin == "default" ? "lwIP's default" : option.origin,
                              option.certain ? "" : "uncertain"});
    }
    table.heading.emplace_back();
    return {.title = "Values", .table = table};
}

Section ram_section(const lwip::Options& options) {
    const auto known = [](std::optional<std::size_t> bytes) { return bytes ? std::to_string(*bytes) : "?"; };
    const std::vector<lwip::RamItem> items = lwip::static_ram(options);
    Table table{{"", "each", "bytes"}, "lrr"};
    for (const lwip::RamItem& item : items) {
        table.rows.push_back({std::string(item.option),
                              item.element_size == 0 || !item.bytes ? "" : std::to_string(item.element_size),
                              known(item.bytes)});
    }
    table.rows.push_back({"total", "", known(lwip::total_of(items))});
    return {.title = "Static RAM on a Cortex-M", .table = table};
}

}  // namespace

Page options_page(const lwip::Options& options, const std::vector<lwip::Problem>& problems,
                  const Rerun& rerun) {
    const auto count = [&](Severity severity) {
        return static_cast<std::size_t>(std::count_if(
            problems.begin(), problems.end(), [=](const auto& each) { return each.severity == severity; }));
    };
    Page page{.title = "pbufkit: " + options.source};
    if (count(Severity::unknown) != 0) page.mood = RunVerdict::Kind::unknown;
    if (count(Severity::error) != 0) page.mood = RunVerdict::Kind::short_of_memory;
    page.headline = count(Severity::error) == 0 ? "None of lwIP's compile-time rules is broken"
                                                : fmt::format("lwIP would not compile: {} broken",
                                                              plural(count(Severity::error), "rule"));
    page.headline += count(Severity::unknown) == 0 ? "." : ", as far as the file could be read.";
    if (count(Severity::warning) != 0) {
        page.explanation.push_back(plural(count(Severity::warning), "warning") +
                                   " of what will fail at run time.");
    }
    for (const auto& [severity, title] : {std::pair{Severity::error, "What stops the build"},
                                          {Severity::warning, "What will fail when it is used"},
                                          {Severity::unknown, "What could not be read"},
                                          {Severity::note, "What might fail, or is worth knowing"}}) {
        Section listed{.title = title};
        for (const lwip::Problem& problem : problems) {
            if (problem.severity == severity)
                listed.lines.push_back(fmt::format("{}: {}", name(severity), problem.message));
        }
        if (!listed.lines.empty()) page.sections.push_back(listed);
    }
    page.sections.push_back(values_section(options));
    page.sections.push_back(ram_section(options));
    page.next_command = "pbufkit size CAPTURE" + (rerun.input.empty() ? "" : " --lwipopts " + rerun.input) +
                        rerun.preprocessor_flags;
    return page;
}

}  // namespace pbufkit::app
