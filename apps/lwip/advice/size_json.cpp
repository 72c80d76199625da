#include "advice/report.hpp"
#include "analysis/json.hpp"

namespace pbufkit::app::lwip {
namespace {

Json sizing_json(const Sizing& sizing, const MemoryReport& memory) {
    const bool has_peak = sizing.resource && memory.of(*sizing.resource).peak.used != 0;
    return {{"configured", sizing.configured},
            {"certain", sizing.is_read},
            {"measured", or_null(sizing.measured)},
            {"floor", sizing.floor},
            {"estimate", sizing.estimate},
            {"ceiling", sizing.ceiling},
            {"need", sizing.need},
            {"recommended", sizing.recommended},
            {"why", sizing.why},
            {"too_small", sizing.is_too_small},
            {"at_peak", has_peak ? json_of(memory.of(*sizing.resource).peak) : Json()}};
}

Json settings_json(const Device& device, const Options& options) {
    Json json;
    for (const auto& [option, flag] : option_flags) json[std::string(flag)] = or_null(options[option].value);
    json.update({{"service-time", seconds(device.service_time)},
                 {"link-rate", device.link_rate},
                 {"rx-ring", device.rx_ring},
                 {"mtu", device.mtu}});
    json["ip"] = format(device.station().address);
    json["ip6"] = Json::array();
    for (const Subnet6& subnet : device.ip6) json["ip6"].push_back(format(subnet.address));
    json["mac"] = format(device.station().mac);
    return json;
}

}  // namespace

std::string to_json(const Advice& advice, const Options& options) {
    const Report& report = advice.report;
    Json document = new_document();
    add_verdict(document, advice.verdict);
    document["source"] = report.source;
    document["suspects"] = advice.likeliest;
    document["device"] = advice.has_device ? Json(report.device.name()) : Json();
    for (const Sizing& sizing : advice.sizings) {
        document["options"][std::string(sizing.option)] = sizing_json(sizing, report.memory);
    }
    document["signs"] = document["choices"] = Json::array();
    for (const auto& [sign, seen] : advice.signs) {
        document["signs"].push_back(
            {{"kind", name(sign)}, {"count", seen.count}, {"first_frame", seen.first_frame}});
    }
    document["static_ram"] = {{"configured", or_null(advice.ram_configured)},
                              {"recommended", or_null(advice.ram_recommended)},
                              {"probable_saving", or_null(advice.probable_saving)}};
    document["first_failure"] = advice.likeliest.empty() ? Json() : json_of(report.memory.first_failure);
    document["problems"] = json_of(advice.problems);
    document["assumptions"] = advice.assumptions;
    document["frames"] = json_of(report.frames);
    document["settings"] = settings_json(report.device, options);
    add_messages(document, report.warnings, report.error);
    return text_of(document);
}

}  // namespace pbufkit::app::lwip
