#include "lwip/advice/caveats.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace pbufkit::app::lwip {
namespace {

void add_capture_doubts(const Case& facts, std::vector<Doubt>& doubts) {
    const Followed& followed = facts.followed;
    const Report& report = followed.report;
    const std::string device = report.settings.device_name();
    if (!report.error.empty())
        doubts.push_back(ended_early("after " + plural(report.frames.read, "frame"), report.error));
    if (!followed.names_device) {
        doubts.push_back({report.settings.has_address() ? "the capture shows no frame from or to " + device
                                                        : "the capture shows no IP device",
                          "Check --ip and --filter. Frames of another link type do not count"});
    }
    if (!facts.given.candidates.empty()) {
        doubts.push_back({fmt::format("{} all fit these options", fmt::join(facts.given.candidates, ", ")),
                          "Name your device with --ip"});
    }
    if (!followed.shows_sending) {
        doubts.push_back({"the capture does not show what " + device + " sent",
                          "Capture both directions, with whole headers"});
    }
    if (!followed.shows_ip_traffic) {
        doubts.push_back(
            {"the capture shows nothing of " + device + " but ARP", "Capture it while it does its work"});
    }
    doubts.insert(doubts.end(), report.doubts.begin(), report.doubts.end());
}

void add_option_doubts(const Case& facts, std::vector<Doubt>& doubts) {
    for (const char* option : {"MEM_SIZE", "PBUF_POOL_SIZE", "TCP_MSS", "TCP_WND", "TCP_SND_BUF",
                               "MEMP_NUM_TCP_SEG", "MEMP_NUM_TCP_PCB"}) {
        if (!facts.options[option].may_be_in_missing_header) continue;
        doubts.push_back(
            {fmt::format("{} may be set in a header that is missing or could not be read", option),
             "Give every header of the options, with --lwipopts and -I or with --compile-commands"});
        break;
    }
    if (facts.followed.overran_options) {
        doubts.push_back(
            {facts.followed.report.settings.device_name() + " went beyond what these options allow",
             "Check that --ip is the device, that it runs these options, and that the capture has every "
             "ACK"});
    }
    const bool is_httpd =
        std::any_of(facts.applications.begin(), facts.applications.end(),
                    [](const Application& each) { return each.name == "httpd" && each.is_certain; });
    if (facts.may_not_copy() && !is_httpd && facts.is_limit("MEM_SIZE") &&
        facts.need(facts.followed.estimate, Resource::heap) > facts.configured("MEM_SIZE")) {
        doubts.push_back(
            {"MEM_SIZE is too small if the web server copies its data, which lwIP's own does not",
             "Give --writes copy or --writes no-copy"});
    }
}

std::string about_writes(Writes writes) {
    if (writes == Writes::copy) return "TCP writes copy their data.";
    if (writes == Writes::no_copy)
        return "TCP writes do not copy their data. If some do, the heap needs more.";
    return "TCP writes may copy their data or not, which looks the same on the wire. If none does, --writes "
           "no-copy saves heap.";
}

}  // namespace

std::vector<Doubt> doubts_about(const Case& facts) {
    std::vector<Doubt> doubts;
    add_capture_doubts(facts, doubts);
    add_option_doubts(facts, doubts);
    return doubts;
}

std::vector<std::string> assumptions_of(const Case& facts) {
    std::vector<std::string> lines{
        about_writes(facts.target.writes),
        "Traffic that did not happen is not allowed for: more clients, a slower peer, or more loss."};
    if (facts.given.statistics.empty()) {
        lines.emplace_back(
            "Your application's own use of the heap and the pools does not show in a capture. Add it, or "
            "give --stats.");
    }
    if (facts.ring() == 0 && facts.target.rx_buffers == 0) {
        lines.emplace_back(
            "The driver copies each frame into PBUF_POOL. If it keeps buffers in a DMA ring, give --rx-ring; "
            "if it has a pool of its own, give --rx-buffers too.");
    }
    if (facts.further_connections() != 0) {
        lines.push_back(fmt::format(
            "The capture had {} at once. The {} more each hold {}.",
            plural(facts.seen_connections(), "connection"), facts.further_connections(),
            facts.seen_connections() != 0 ? "as much as the busiest of them" : "a full send buffer"));
    }
    if (const std::size_t older = facts.followed.older_connections; older != 0) {
        lines.push_back(plural(older, "connection") +
                        " began before the capture. What they held at its start is unknown.");
    }
    for (const Option& option : facts.options.all) {
        if (!option.origin.starts_with("--")) continue;
        lines.push_back(
            fmt::format("{} is {}, from {}. Options that are worked out from it keep the file's values.",
                        option.name, option.value.value_or(0), option.origin));
    }
    return lines;
}

}  // namespace pbufkit::app::lwip
