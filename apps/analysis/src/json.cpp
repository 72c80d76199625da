#include "analysis/json.hpp"

#include <fmt/format.h>

#include "analysis/wording.hpp"

namespace pbufkit::app {

Json json_of(const Snapshot& snapshot) {
    Json json{{"frame", snapshot.frame},
              {"time", seconds(snapshot.time)},
              {"resource", words_for(snapshot).name},
              {"used", snapshot.used}};
    json["holders"] = json["ages"] = Json::object();
    json["flows"] = Json::array();
    for (const HolderShare& share : snapshot.holders) {
        json["holders"][name(share.holder)] = share.amount;
        json["ages"][name(share.holder)] = seconds(share.oldest);
        for (const SiteShare& each : share.sites) json["sites"][each.site] = each.amount;
        for (const FlowShare& each : share.flows) {
            json["flows"].push_back(
                {{"holder", name(share.holder)}, {"flow", describe(each.flow)}, {"amount", each.amount}});
        }
    }
    if (snapshot.resource == Resource::heap) json["largest_hole"] = snapshot.largest_hole;
    return json;
}

Json json_of(const FrameCounts& frames) {
    return {{"read", frames.read},
            {"wire_bytes", frames.wire_bytes},
            {"handled", frames.handled},
            {"sent", frames.sent},
            {"dropped_by_kernel", frames.missed},
            {"skipped", frames.skipped},
            {"dropped", frames.dropped},
            {"evicted", frames.evicted},
            {"unfinished_checksums", frames.unfinished_checksums},
            {"cut_into_segments", frames.cut_into_segments}};
}

Json json_of(const std::optional<FirstFailure>& failure) {
    if (!failure) return {};
    Json json = json_of(failure->snapshot);
    json["cause"] = name(failure->cause);
    return json;
}

Json json_of(const Crash& crash) {
    return {{"kind", crash.is_hang ? "hang" : "crash"},
            {"frame", crash.frame},
            {"time", seconds(crash.time)},
            {"cause", crash.cause},
            {"site", crash.site.empty() ? Json() : Json(crash.site)},
            {"message", fmt::to_string(fmt::join(crash.message, "\n"))}};
}

Json json_of(const LeakedBlocks& leak) {
    return {{"resource", leak.resource_name},
            {"holder", name(leak.holder)},
            {"site", leak.site.empty() ? Json() : Json(leak.site)},
            {"blocks", leak.blocks},
            {"amount", leak.amount},
            {"first_frame", leak.first_frame},
            {"flow", leak.first_flow == Flow{} ? Json() : Json(describe(leak.first_flow))}};
}

void add_verdict(Json& document, const RunVerdict& verdict) {
    document["verdict"] = name(verdict.kind);
    document["verdict_reason"] = verdict.doubt.reason.empty()
                                     ? Json()
                                     : Json(verdict.doubt.reason + ". " + verdict.doubt.remedy + ".");
}

}  // namespace pbufkit::app
