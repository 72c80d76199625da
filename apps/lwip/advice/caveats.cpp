#include "advice/caveats.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace pbufkit::app::lwip {
namespace {

void add_capture_doubts(const Case& facts, std::vector<Doubt>& doubts) {
    const Followed& followed = facts.followed;
    const Report& report = followed.report;
    const std::string device = report.device.name();
    if (!report.error.empty())
        doubts.push_back(ended_early("after " + plural(report.frames.read, "frame"), report.error));
    if (!followed.names_device) {
        doubts.push_back({report.device.has_address() ? "the capture shows no frame from or to " + device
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
    constexpr auto decisive = std::to_array<std::string_view>(
        {memp::heap.option, memp::pbuf_pool.option, "TCP_MSS", "TCP_WND", "TCP_SND_BUF", memp::tcp_seg.option,
         memp::tcp_pcb.option, "TCP_SND_QUEUELEN", "PBUF_POOL_BUFSIZE"});
    for (const std::string_view option : decisive) {
        if (facts.is_read(option)) continue;
        doubts.push_back({fmt::format("the value of {} could not be read for certain", option),
                          "Give every header and macro of the options, with --lwipopts, -I and -D or with "
                          "--compile-commands"});
        break;
    }
    if (facts.followed.overran_options) {
        doubts.push_back(
            {facts.followed.report.device.name() + " went beyond what these options allow",
             "Check that --ip is the device, that it runs these options, and that the capture has every "
             "ACK"});
    }
}

constexpr std::string_view how_to_count =
    "Build with LWIP_STATS, MEM_STATS, MEMP_STATS and LWIP_STATS_DISPLAY set to 1, call stats_display() "
    "after the same run, and give what it prints with --stats FILE";

void add_counter_doubts(const Case& facts, const std::vector<Sizing>& sizings, std::vector<Doubt>& doubts) {
    if (const std::optional<Doubt> doubt = facts.doubt_about_counters()) doubts.push_back(*doubt);
    const bool has_counters = !facts.counters.by_option.empty();
    for (const Sizing& sizing : sizings) {
        if (!sizing.needs_more() || sizing.is_too_small) continue;
        doubts.push_back({fmt::format("{} is {} and may need {}, though no shortage showed", sizing.option,
                                      sizing.configured, sizing.need),
                          has_counters ? "Raise it, and run again" : std::string(how_to_count)});
    }
    if (!has_counters) {
        doubts.push_back({std::string(nothing_measured), std::string(how_to_count)});
        return;
    }
    for (const Sizing& sizing : sizings) {
        const bool is_used_pool =
            sizing.option.starts_with("MEMP_NUM_") && sizing.limits_something && sizing.need != 0;
        if (!sizing.measured &&
            (is_used_pool || sizing.option == memp::heap.option || sizing.option == memp::pbuf_pool.option)) {
            doubts.push_back({fmt::format("the statistics have no peak for {}", sizing.option),
                              std::string(how_to_count)});
        }
    }
}

std::string about_writes(Writes writes) {
    if (writes == Writes::copy) return "TCP writes copy their data.";
    if (writes == Writes::no_copy)
        return "TCP writes do not copy their data. If some do, the heap needs more.";
    return "TCP writes may copy their data or not, which looks the same on the wire. Give --writes if you "
           "know.";
}

}  // namespace

std::vector<Doubt> doubts_about(const Case& facts, const std::vector<Sizing>& sizings) {
    std::vector<Doubt> doubts;
    add_capture_doubts(facts, doubts);
    add_option_doubts(facts, doubts);
    add_counter_doubts(facts, sizings, doubts);
    return doubts;
}

std::vector<std::string> assumptions_of(const Case& facts) {
    std::vector<std::string> lines{
        about_writes(facts.target.writes),
        "Traffic that did not happen is not allowed for: more clients, a slower peer, or more loss."};
    if (facts.counters.by_option.empty())
        lines.emplace_back(
            "Your application's own use of the heap and the pools does not show in a capture.");
    if (!facts.counters.by_option.empty() && facts.target.rx_buffers != 0 && !facts.counters.peak(rx_pool))
        lines.emplace_back(
            "The statistics do not cover the driver's pool, so only the capture speaks for it.");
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
