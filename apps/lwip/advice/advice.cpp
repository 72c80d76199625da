#include "lwip/advice/advice.hpp"

#include <fmt/format.h>

#include "lwip/options/rules.hpp"
#include "lwip/options/static_ram.hpp"

namespace pbufkit::app::lwip {
namespace {

/// Holes have been seen to put lwIP's highest address 17% above its `max`. This is nearly twice that.
constexpr std::size_t percent_for_holes = 30;
/// For traffic that the capture did not show: a 1514-byte frame with its pbuf and block header, rounded up.
constexpr std::size_t full_packet = 1664;
/// The cautious bound has such packets in it already, so it gets only the holes that were seen, and one ACK.
constexpr std::size_t cautious_percent_for_holes = 20;
constexpr std::size_t empty_packet = 128;
constexpr std::size_t heap_step = 256;

std::size_t heap_for(std::size_t estimate, std::size_t cautious) {
    return detail::align_up(std::max(estimate + estimate * percent_for_holes / 100 + full_packet,
                                     cautious + cautious * cautious_percent_for_holes / 100 + empty_packet),
                            heap_step);
}

class Advisor {
public:
    Advisor(const Followed& followed, const Options& options, const Target& target, std::size_t connections)
        : followed_(followed), options_(options), target_(target) {
        const bool has_tcp = followed.estimate.one_connection[Resource::tcp_pcb] != 0;
        seen_ = has_tcp || followed.older_connections != 0 ? followed.estimate.need[Resource::tcp_pcb] : 0;
        further_ = connections - std::min(connections, seen_);
    }

    [[nodiscard]] Sizing size(Resource resource, std::string_view option) const {
        const std::size_t floor = followed_.floor.max[resource];
        const std::size_t estimate = std::max(floor, followed_.estimate.max[resource]);
        const bool is_limit = resource == Resource::heap
                                  ? options_.has_own_heap()
                                  : options_.has_own_pools() || resource == Resource::fragments;
        return {option,
                resource,
                options_[option].value,
                floor,
                estimate,
                std::max(estimate, followed_.ceiling.max[resource]),
                resource == Resource::fragments ? followed_.largest_reassembled
                                                : need(followed_.estimate, resource),
                recommend(resource),
                is_limit && is_built(resource)};
    }

    [[nodiscard]] std::size_t seen() const { return seen_; }
    [[nodiscard]] std::size_t further() const { return further_; }

private:
    [[nodiscard]] bool is_built(Resource resource) const {
        if (resource == Resource::tcp_pcb || resource == Resource::tcp_seg) return options_.is_on("LWIP_TCP");
        return (resource != Resource::reassdata && resource != Resource::fragments) ||
               options_.is_on("IP_REASSEMBLY");
    }

    /// What one more connection adds: as much as the busiest in the capture or, with none, a full send
    /// buffer.
    [[nodiscard]] std::size_t per_connection(const Peaks& peaks, Resource resource) const {
        if (resource == Resource::tcp_pcb) return 1;
        if (seen_ != 0) return peaks.one_connection[resource];
        const std::size_t segments = detail::divide_up(target_.send_buffer, target_.mss);
        if (resource == Resource::heap) return segments * (target_.tcp_pbuf(target_.mss) + 12);
        if (resource == Resource::pbuf_pool) return target_.buffers_for(target_.mss + target_.transport_room);
        return resource == Resource::tcp_seg ? segments : 0;
    }

    [[nodiscard]] std::size_t need(const Peaks& peaks, Resource resource) const {
        const std::size_t captured =
            resource == Resource::tcp_pcb && further_ != 0 ? seen_ : peaks.need[resource];
        return captured + further_ * per_connection(peaks, resource);
    }

    [[nodiscard]] std::size_t worst(Resource resource) const {
        return std::max(need(followed_.ceiling, resource), need(followed_.cautious, resource));
    }

    [[nodiscard]] std::size_t configured(std::string_view option) const {
        return static_cast<std::size_t>(options_[option].value.value_or(0));
    }

    [[nodiscard]] std::size_t pool_buffers() const {
        const std::size_t frame = target_.buffers_for(1514);
        const std::size_t payload = configured("PBUF_POOL_BUFSIZE") -
                                    std::min(configured("PBUF_POOL_BUFSIZE"), header_allowance(options_));
        const std::size_t for_window =
            options_.is_on("LWIP_TCP") && payload != 0 ? detail::divide_up(target_.window, payload) : 0;
        return std::max({worst(Resource::pbuf_pool) + frame, for_window, 2 * frame + 1});
    }

    [[nodiscard]] std::size_t reassembly_buffers() const {
        const std::size_t leaving_a_frame = pool_buffers() - target_.buffers_for(1514);
        return std::max({worst(Resource::fragments), std::min(target_.reassembly_buffers, leaving_a_frame),
                         std::size_t{1}});
    }

    /// Pool elements other than buffers are cheap, so they follow the ceiling. The heap follows the cautious
    /// bound, because its ceiling can be many times what any application does.
    [[nodiscard]] std::size_t recommend(Resource resource) const {
        switch (resource) {
            case Resource::heap:
                return heap_for(need(followed_.estimate, resource), need(followed_.cautious, resource));
            case Resource::pbuf_pool: return pool_buffers();
            case Resource::tcp_seg: return std::max(worst(resource) + 2, target_.queue_length);
            case Resource::tcp_pcb:
                return worst(resource) + 1;  // A new client may come before the last has left.
            case Resource::references:       // Datagrams that are not copied take these too, and do not show.
                return std::max(worst(resource) + 2, std::min<std::size_t>(configured("MEMP_NUM_PBUF"), 16));
            case Resource::reassdata:
                return std::max(
                    {worst(resource),
                     std::min(target_.reassembly_datagrams, std::min<std::size_t>(reassembly_buffers(), 5)),
                     std::size_t{1}});
            default: return reassembly_buffers();
        }
    }

    const Followed& followed_;
    const Options& options_;
    const Target& target_;
    std::size_t seen_ = 0;
    std::size_t further_ = 0;
};

std::vector<std::string> assumptions_of(const Followed& followed, const Target& target,
                                        const Advisor& advisor) {
    std::vector<std::string> lines{
        target.writes == Writes::copy
            ? "TCP writes copy their data. No-copy writes look the same on the wire: try --writes no-copy."
            : "TCP writes do not copy their data. If some do, the heap needs more: try --writes copy.",
        "A sender that had to wait had already written its data, and a UDP reply as long as its request "
        "reuses its buffers.",
        "The application's own use of the heap and the pools does not show in a capture. Add it.",
        "Traffic that did not happen is not allowed for: more clients, a slower peer, or more loss."};
    if (advisor.further() != 0) {
        lines.push_back(
            fmt::format("The capture had {} at once. The {} more each hold {}.",
                        plural(advisor.seen(), "connection"), advisor.further(),
                        advisor.seen() != 0 ? "as much as the busiest of them" : "a full send buffer"));
    }
    if (followed.older_connections != 0) {
        lines.push_back(plural(followed.older_connections, "connection") +
                        " began before the capture. What they held at its start is unknown.");
    }
    if (followed.ipv6_frames != 0) {
        lines.push_back(plural(followed.ipv6_frames, "IPv6 frame") +
                        " took receive buffers only. What IPv6 holds is left out.");
    }
    return lines;
}

void add_notes_on_options(const Options& changed, Advice& advice) {
    std::size_t warnings = 0;
    for (const Problem& problem : check_rules(changed)) {
        if (problem.severity == Severity::error) advice.problems.push_back(problem);
        if (problem.severity == Severity::warning) ++warnings;
    }
    if (warnings != 0) {
        advice.assumptions.push_back(
            fmt::format("With these lines, 'pbufkit options' gives {} about heavier traffic than this.",
                        plural(warnings, "warning")));
    }
    for (const Option& option : changed.all) {
        if (!option.origin.starts_with("--")) continue;
        advice.assumptions.push_back(
            fmt::format("{} is {}, from {}. Options that are worked out from it keep the file's values.",
                        option.name, option.value.value_or(0), option.origin));
    }
}

std::vector<Doubt> doubts_about(const Followed& followed) {
    const Report& report = followed.report;
    const std::string device = format(report.settings.station().address);
    std::vector<Doubt> doubts;
    if (!report.error.empty())
        doubts.push_back(ended_early("after " + plural(report.frames.read, "frame"), report.error));
    if (!report.settings.ip || !followed.names_device) {
        doubts.push_back({report.settings.ip ? "the capture shows no frame from or to " + device
                                             : "the capture shows no IPv4 device",
                          "Check --ip and --filter. Frames of IPv6 or of another link type do not count"});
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
    if (followed.overran_options) {
        doubts.push_back({"the TCP of " + device + " went beyond what these options allow",
                          "Check that --ip is the device, that it runs these options, and that the capture "
                          "has every ACK"});
    }
    return doubts;
}

}  // namespace

Advice advise(const Followed& followed, const Options& options, const Target& target,
              std::size_t connections) {
    const Advisor advisor(followed, options, target, connections);
    Advice advice;
    advice.report = followed.report;
    advice.has_device = followed.report.settings.ip && followed.names_device;
    advice.doubts = doubts_about(followed);
    Options changed = options;
    for (const auto& [resource, option] : sized_options) {
        Sizing& sizing = advice.sizings.emplace_back(advisor.size(resource, option));
        const auto configured = static_cast<std::size_t>(sizing.configured.value_or(0));
        if (!advice.doubts.empty()) sizing.recommended = std::max(sizing.recommended, configured);
        if (!advice.has_device) sizing.recommended = configured;
        if (sizing.limits_something) changed.set(option, sizing.recommended, "recommended");
    }
    advice.verdict = decide(advice.is_too_small(), advice.doubts);
    advice.ram_configured = total_of(static_ram(options));
    advice.ram_recommended = total_of(static_ram(changed));
    advice.assumptions = assumptions_of(followed, target, advisor);
    add_notes_on_options(changed, advice);
    if (followed.overran_options) {
        advice.report.warnings.emplace_back(
            "The device's TCP went beyond what TCP_WND, TCP_SND_BUF or LWIP_TCP allow. Either it does not "
            "run these options, the capture lacks ACKs, or --ip is not the device.");
    }
    return advice;
}

}  // namespace pbufkit::app::lwip
