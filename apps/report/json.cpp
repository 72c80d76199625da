#include "lwip/options/static_ram.hpp"
#include "report/data.hpp"
#include "report/json_parts.hpp"
#include "report/wording.hpp"

namespace pbufkit::app {

Json json_of(const Snapshot& snapshot) {
    Json json{{"frame", snapshot.frame},
              {"time", seconds(snapshot.time)},
              {"resource", name(snapshot.resource)},
              {"used", snapshot.used}};
    json["holders"] = json["ages"] = Json::object();
    json["flows"] = Json::array();
    for (const HolderShare& share : snapshot.holders) {
        json["holders"][name(share.holder)] = share.amount;
        json["ages"][name(share.holder)] = seconds(share.oldest);
        for (const FlowShare& each : share.flows) {
            json["flows"].push_back(
                {{"holder", name(share.holder)}, {"flow", describe(each.flow)}, {"amount", each.amount}});
        }
    }
    if (snapshot.resource == Resource::heap) json["largest_hole"] = snapshot.largest_hole;
    return json;
}

Json json_of(const Settings& settings) {
    Json json{{"heap", name(settings.heap)}, {"policy", name(settings.policy)}};
    for (const NumericSetting& setting : numeric_settings()) {
        const std::uint64_t value = settings.*setting.member;
        json[std::string(setting.name)] =
            setting.unit == Unit::time ? Json(seconds(as_time(value))) : Json(value);
        if (value == Settings::automatic) json[std::string(setting.name)] = nullptr;
    }
    json["descriptors"] = settings.descriptor_count();
    json["sack"] = settings.sack ? "on" : "off";
    json["ip"] = format(settings.station().address);
    json["ipv6"] = settings.has_ipv6() ? "on" : "off";
    json["ip6"] = Json::array();
    for (const Subnet6& subnet : settings.ip6) json["ip6"].push_back(format(subnet.address));
    json["mac"] = format(settings.station().mac);
    json["port"] = settings.port ? Json(*settings.port) : Json("any");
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

Json json_of(const std::vector<lwip::Problem>& problems) {
    Json json = Json::array();
    for (const lwip::Problem& problem : problems) {
        json.push_back({{"severity", name(problem.severity)}, {"message", problem.message}});
    }
    return json;
}

Json json_of(const std::optional<FirstFailure>& failure) {
    if (!failure) return {};
    Json json = json_of(failure->snapshot);
    json["cause"] = name(failure->cause);
    return json;
}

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
            document["pools"][name(peak.resource)] = json;
        }
    }
    document["first_failure"] = json_of(memory.first_failure);
}

Json value_of(const SweepReport& sweep, const SweepPoint& point, std::size_t index) {
    const Axis& axis = sweep.axes[index];
    if (axis.numbers.empty()) return sweep.value(point, index);
    const std::uint64_t number = axis.numbers[point.place[index]];
    return find_numeric_setting(axis.name)->unit == Unit::time ? Json(seconds(as_time(number)))
                                                               : Json(number);
}

Json json_of(const SweepReport& sweep, const SweepPoint& point) {
    Json json{{"value", value_of(sweep, point, 0)}};
    if (sweep.axes.size() == 2) json["second_value"] = value_of(sweep, point, 1);
    add_verdict(json, point.verdict);
    json.update({{"lost", point.lost},
                 {"unsent", point.unsent},
                 {"failures", point.failures},
                 {"pool_peak", point.pool_peak},
                 {"heap_peak", point.heap.peak},
                 {"fragmentation", point.fragmentation},
                 {"worst_search", point.heap.longest_search},
                 {"ram", point.ram}});
    if (point.goodput) json["goodput"] = *point.goodput;
    return json;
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
    document["duration"] = seconds(report.duration);
    document["jam"] = report.jams.empty() ? Json() : json_of(*report.longest_jam());
    document["jams"] = Json::array();
    for (const Jam& jam : report.jams) document["jams"].push_back(json_of(jam));
    if (report.traffic) document["clients"] = json_of(*report.traffic);
    document["settings"] = json_of(report.settings);
    add_messages(document, report.warnings, report.error);
    return text_of(document);
}

std::string to_json(const SweepReport& sweep) {
    Json document = new_document();
    add_verdict(document, sweep.verdict);
    document["source"] = sweep.source;
    document["sweep"] = sweep.axes[0].name;
    if (sweep.axes.size() == 2) document["second_sweep"] = sweep.axes[1].name;
    for (const SweepPoint& point : sweep.points) document["points"].push_back(json_of(sweep, point));
    document["smallest_lossless"] = sweep.best ? value_of(sweep, sweep.points[*sweep.best], 0) : Json();
    if (sweep.axes.size() == 2) {
        document["cheapest_lossless"] = sweep.best ? json_of(sweep, sweep.points[*sweep.best]) : Json();
    }
    document["settings"] = json_of(sweep.settings);
    add_messages(document, sweep.warnings, sweep.error);
    return text_of(document);
}

std::string to_json(const HeapReport& report) {
    Json document = new_document();
    Json steps = Json::array();
    for (const HeapStep& step : report.steps) {
        steps.push_back({{"offset", or_null(step.offset)}, {"used", step.used}});
    }
    document["steps"] = std::move(steps);
    const HeapStats& stats = report.stats;
    document["heap"] = {{"capacity", stats.capacity},
                        {"peak", stats.peak},
                        {"extent", stats.extent},
                        {"failures", stats.failures},
                        {"largest_hole", report.largest_hole},
                        {"worst_search", stats.longest_search}};
    Json blocks = Json::array();
    for (const auto& [block, id] : report.layout) {
        blocks.push_back(
            {{"offset", block.offset}, {"size", block.size}, {"id", block.used ? Json(id) : Json()}});
    }
    document["blocks"] = std::move(blocks);
    add_messages(document, report.warnings, report.error);
    return text_of(document);
}

std::string to_json(const lwip::Options& options, const std::vector<lwip::Problem>& problems) {
    Json document = new_document();
    for (const lwip::Option& option : options.all) {
        document["options"][option.name] = {
            {"value", or_null(option.value)}, {"origin", option.origin}, {"certain", option.certain}};
    }
    document["problems"] = json_of(problems);
    document["static_ram"] = or_null(lwip::total_of(lwip::static_ram(options)));
    return text_of(document);
}

}  // namespace pbufkit::app
