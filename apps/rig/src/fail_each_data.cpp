#include <fmt/format.h>

#include "analysis/json.hpp"
#include "render/csv.hpp"
#include "rig/fail_each.hpp"

namespace pbufkit::app {
namespace {

Json finding_json(const TriedSite& site, const InjectionFinding& finding, const Rerun& rerun) {
    const Harm& harm = finding.harm;
    Json json{{"kind", name(harm.kind)},       {"site", site.name},
              {"count", finding.count},        {"what", harm.what},
              {"fail_at", finding.allocation}, {"command", command_for(finding, rerun)}};
    for (const LeakedBlocks& leak : harm.leaks) json["leaks"].push_back(json_of(leak));
    if (harm.crash) json["crash"] = json_of(*harm.crash);
    return json;
}

Json injections_json(const FailEachReport& report, const Rerun& rerun) {
    Json json{{"allocations", report.total(&TriedSite::allocations)},
              {"tried", report.total(&TriedSite::tried)},
              {"findings", Json::array()},
              {"sites", Json::array()}};
    for (const TriedSite& site : report.sites) {
        json["sites"].push_back(
            {{"site", site.name}, {"allocations", site.allocations}, {"tried", site.tried}});
        for (const auto& [kind, finding] : site.findings)
            json["findings"].push_back(finding_json(site, finding, rerun));
    }
    return json;
}

}  // namespace

std::string to_json(const FailEachReport& report, const Rerun& rerun) {
    Json document = new_document();
    add_verdict(document, report.verdict);
    document["source"] = report.source;
    document["injections"] = injections_json(report, rerun);
    add_verdict(document["undisturbed"], report.undisturbed);
    document["settings"] = json_of(report.settings);
    add_messages(document, report.warnings, report.error);
    return text_of(document);
}

std::string to_csv(const FailEachReport& report) {
    std::string csv = "site,allocations,tried,kind,count,fail_at,what\n";
    for (const TriedSite& site : report.sites) {
        const std::string start = fmt::format("{},{},{}", text_cell(site.name), site.allocations, site.tried);
        if (site.findings.empty()) csv += start + ",,0,,\n";
        for (const auto& [kind, finding] : site.findings)
            csv += fmt::format("{},{},{},{},{}\n", start, name(kind), finding.count, finding.allocation,
                               text_cell(finding.harm.what));
    }
    return csv;
}

}  // namespace pbufkit::app
