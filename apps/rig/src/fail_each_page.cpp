#include <fmt/format.h>
#include <fmt/ranges.h>

#include "analysis/sections.hpp"
#include "rig/fail_each.hpp"

namespace pbufkit::app {
namespace {

std::string on_undisturbed(const RunVerdict& verdict) {
    if (verdict.is_short())
        return "Memory ran out even with no failure injected. Find sizes that are enough, and try again with "
               "those.";
    return fmt::format("Even with no failure injected, {}. {}.", verdict.doubt.reason, verdict.doubt.remedy);
}

void add_outcome(const FailEachReport& report, Page& page) {
    const std::uint64_t tried = report.total(&TriedSite::tried);
    const bool has_findings = report.finding_count() != 0;
    if (has_findings) {
        page.headline = fmt::format("A failed allocation does harm: {}.{}",
                                    plural(report.finding_count(), "finding"), early_end(report.error));
    } else if (report.verdict.is_unknown()) {
        add_doubt(report.verdict.doubt, page);
    } else {
        page.headline = report.verdict.is_enough() ? "No failed allocation did any harm."
                                                   : on_undisturbed(report.undisturbed);
    }
    if (tried == 0) return;
    page.explanation.push_back(fmt::format(
        "Failed {} of {} at {}, one in each run.{}", tried,
        plural(report.total(&TriedSite::allocations), "allocation"), plural(report.sites.size(), "site"),
        has_findings ? "" : " None led to a leak, a crash, a hang, wrong bytes or a deaf device."));
    if (has_findings && !report.undisturbed.is_enough())
        page.explanation.push_back(on_undisturbed(report.undisturbed));
    if (!report.can_tell_deafness)
        page.explanation.emplace_back(
            "No service answers the end of this traffic, so a deaf device would go unnoticed.");
}

Section finding_section(const TriedSite& site, const InjectionFinding& finding, const Rerun& rerun) {
    constexpr std::array titles{"A leak", "A crash", "A hang", "A deaf device", "Wrong bytes"};
    const Harm& harm = finding.harm;
    return {.title = fmt::format("{} after a failure at {}", titles[static_cast<std::size_t>(harm.kind)],
                                 site.name),
            .lines = {fmt::format("In {} of {}. When allocation {} failed, {}.", finding.count,
                                  plural(site.tried, "run"), finding.allocation, harm.what)},
            .verbatim = {command_for(finding, rerun)},
            .is_for_pasting = true};
}

void add_findings(const TriedSite& site, const Rerun& rerun, Page& page) {
    for (const auto& [kind, finding] : site.findings) {
        page.sections.push_back(finding_section(site, finding, rerun));
        const std::optional<Crash>& crash = finding.harm.crash;
        if (crash)
            page.sections.push_back({.title = "What the application printed", .verbatim = crash->message});
        if (!page.next_command.empty()) continue;
        page.next_command = rerun.command("replay", {{"fail-at", std::to_string(finding.allocation)},
                                                     {"debugger", crash ? "gdb --args" : ""}});
    }
}

Section sites_section(const std::vector<TriedSite>& sites) {
    Table table{{"site", "allocations", "tried", "harm"}, "lrrl"};
    for (const TriedSite& site : sites) {
        std::vector<std::string_view> kinds;
        kinds.reserve(site.findings.size());
        for (const auto& [kind, finding] : site.findings) kinds.emplace_back(name(kind));
        table.add({site.name, std::to_string(site.allocations), std::to_string(site.tried),
                   fmt::to_string(fmt::join(kinds, ", "))},
                  !kinds.empty());
    }
    return {.title = "Sites", .table = table};
}

}  // namespace

Page fail_each_page(const FailEachReport& report, const Rerun& rerun) {
    Page page{.title = "pbufkit: " + report.source, .mood = report.verdict.kind, .warnings = report.warnings};
    add_outcome(report, page);
    for (const TriedSite& site : report.sites) add_findings(site, rerun, page);
    if (page.next_command.empty() && !report.undisturbed.is_enough())
        page.next_command = rerun.command("replay", {{"fail-at", ""}});
    page.sections.push_back(sites_section(report.sites));
    page.sections.push_back(settings_section(report.settings));
    return page;
}

}  // namespace pbufkit::app
