#include "options/applications.hpp"

#include <algorithm>

namespace pbufkit::app::lwip {
namespace {

/// These clients have no switch, only settings. Templates define every `_DEBUG` whether it is used or not.
bool configures(const Options& options, std::string_view prefix) {
    return std::ranges::any_of(options.defined, [&](const std::string& name) {
        return name.starts_with(prefix) && !name.ends_with("_DEBUG");
    });
}

/// With more than one service, mDNS takes a whole frame for each message. It has a timer for probing, and
/// three that pace the answers of each address family.
Application mdns(const Options& options, const PortsSeen& ports) {
    const std::size_t services = std::min<std::size_t>(options.count("MDNS_MAX_SERVICES"), 255);
    return {.name = "mDNS",
            .is_certain = options.is_on("LWIP_MDNS_RESPONDER"),
            .was_seen = ports.udp.contains(5353),
            .kept = 204 + 408 * services + (options.is_on("LWIP_IPV6") ? 128 : 0),
            .per_message = services > 1 ? 1552U : 612U,
            .timers = options.is_on("LWIP_IPV6") && options.is_on("LWIP_IPV4") ? 7U : 4U,
            .udp_blocks = 1};
}

}  // namespace

std::vector<Application> applications_of(const Options& options, const PortsSeen& ports) {
    const bool has_ssi = options.is_on("LWIP_HTTPD_SSI");
    std::vector<Application> all{
        {.name = "DHCP",
         .is_certain = options.is_on("LWIP_DHCP"),
         .was_seen = ports.udp.contains(68),
         .kept = 60,
         .per_message = 388,
         .udp_blocks = 1},
        {.name = "DNS",
         .is_certain = options.is_on("LWIP_DNS"),
         .was_seen = ports.of_servers.contains(53),
         .per_message = 160,
         .udp_blocks = 1},
        mdns(options, ports),
        // Every reply is allocated at full size, and trimmed later.
        {.name = "SNMP",
         .is_certain = options.is_on("LWIP_SNMP"),
         .was_seen = ports.udp.contains(161),
         .per_message = 1552,
         .udp_blocks = 1},
        {.name = "SNTP",
         .is_certain = configures(options, "SNTP_"),
         .was_seen = ports.of_servers.contains(123),
         .per_message = 128,
         .timers = 1,
         .udp_blocks = 1},
        // The last block is kept for resending while the next is made.
        {.name = "TFTP",
         .is_certain = configures(options, "TFTP_"),
         .was_seen = ports.udp.contains(69),
         .per_message = 1192,
         .timers = 1,
         .udp_blocks = 1},
        {.name = "MQTT",
         .is_certain = configures(options, "MQTT_"),
         .was_seen = ports.of_servers.contains(1883) || ports.of_servers.contains(8883),
         .kept = 248 + options.count("MQTT_OUTPUT_RINGBUF_SIZE"),
         .timers = 1},
        {.name = "httpd",
         .is_certain = has_ssi || configures(options, "LWIP_HTTPD_"),
         .was_seen = ports.tcp.contains(80) || ports.tcp.contains(443),
         .per_connection = has_ssi ? 284U : 52U},
        {.name = "lwiperf", .was_seen = ports.tcp.contains(5001), .kept = 80, .per_connection = 80},
    };
    std::erase_if(all, [](const Application& each) { return !each.is_certain && !each.was_seen; });
    return all;
}

std::size_t total_of(const std::vector<Application>& applications, std::size_t Application::*figure) {
    std::size_t total = 0;
    for (const Application& each : applications) total += each.*figure;
    return total;
}

std::string names_of(const std::vector<Application>& applications, std::size_t Application::*figure) {
    std::string names;
    for (const Application& each : applications) {
        if (each.*figure != 0) names += (names.empty() ? "" : ", ") + std::string(each.name);
    }
    return names;
}

}  // namespace pbufkit::app::lwip
