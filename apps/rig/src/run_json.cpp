#include "analysis/json.hpp"
#include "analysis/wording.hpp"
#include "rig/report.hpp"
#include "support/flow.hpp"

namespace pbufkit::app {
namespace {

using app::json_of;

Json json_of(const Jam& jam) {
    Json json = json_of(jam.snapshot);
    json.update({{"duration", seconds(jam.duration)}, {"recovered", jam.recovered}});
    return json;
}

Json json_of(const Traffic& traffic) {
    return {{"goodput", traffic.goodput()},
            {"elapsed", seconds(traffic.elapsed)},
            {"offered_bytes", traffic.offered_bytes},
            {"echoed_bytes", traffic.echoed_bytes},
            {"wrong_bytes", traffic.wrong_bytes},
            {"broken_connections", traffic.broken_connections},
            {"probes", traffic.probes},
            {"probes_answered", traffic.probes_answered},
            {"lost_on_wire", traffic.lost_on_wire}};
}

Json json_of(const ConversationCounts& counts, const FrameCounts& frames) {
    Json differences = Json::array();
    for (const Difference& each : counts.differences)
        differences.push_back({{"flow", describe(each.flow)},
                               {"kind", name(each.kind)},
                               {"frame", each.frame},
                               {"offset", each.offset}});
    return {{"total", counts.total},
            {"completed", counts.completed},
            {"differing", counts.differing},
            {"differences", differences},
            {"frames_played", frames.played},
            {"dropped", frames.played_dropped},
            {"lost_on_wire", counts.lost_on_wire}};
}

void add_memory(Json& document, const MemoryReport& memory) {
    for (const Usage& usage : memory.usage) {
        const Snapshot& peak = usage.peak;
        Json json{{"capacity", peak.capacity},
                  {"peak", peak.used},
                  {"failures", usage.failures},
                  {"throttled", seconds(usage.throttled)},
                  {"at_peak", peak.used == 0 ? Json() : json_of(peak)}};
        if (peak.resource == Resource::heap) {
            json["extent"] = memory.heap.extent;
            document["heap"] = json;
        } else {
            document["pools"][words_for(peak).name] = json;
        }
    }
    document["first_failure"] = json_of(memory.first_failure);
}

}  // namespace

std::string to_json(const Report& report) {
    Json document = new_document();
    add_verdict(document, verdict_on(report));
    document["source"] = report.source;
    document["frames"] = json_of(report.frames);
    add_memory(document, report.memory);
    document["lost"] = report.lost;
    document["unsent"] = report.unsent;
    document["leaked"] = report.memory.leaked;
    document["leaks"] = Json::array();
    for (const LeakedBlocks& leak : report.memory.leaks) document["leaks"].push_back(json_of(leak));
    for (const LeakedBlocks& kept : report.memory.kept) document["kept"].push_back(json_of(kept));
    if (report.lwip.exists()) document["lwip"] = report.lwip.options;
    document["crash"] = report.crash ? json_of(*report.crash) : Json();
    document["duration"] = seconds(report.duration);
    document["jam"] = report.jams.empty() ? Json() : json_of(*report.longest_jam());
    document["jams"] = Json::array();
    for (const Jam& jam : report.jams) document["jams"].push_back(json_of(jam));
    if (report.traffic) document["clients"] = json_of(*report.traffic);
    if (report.conversations) document["conversations"] = json_of(*report.conversations, report.frames);
    document["settings"] = json_of(report.settings);
    add_messages(document, report.warnings, report.error);
    return text_of(document);
}

}  // namespace pbufkit::app
