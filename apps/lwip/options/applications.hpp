// What lwIP's own applications and clients take, beyond the packets that a capture shows.
#pragma once

#include "options/options.hpp"

namespace pbufkit::app::lwip {

/// The well-known ports that a capture showed on the device's side, and on its peers'.
struct PortsSeen {
    std::set<std::uint16_t> udp;
    std::set<std::uint16_t> tcp;
    std::set<std::uint16_t> of_servers;
};

/// Heap figures are bytes on a 32-bit target, with the block's header.
struct Application {
    std::string_view name;
    bool is_certain = false;  ///< An option builds it. A port may be served by the user's own code.
    bool was_seen = false;
    std::size_t kept = 0;  ///< On the heap, for as long as it runs.
    std::size_t per_message = 0;
    std::size_t per_connection = 0;
    std::size_t timers = 0;  ///< That lwIP's default MEMP_NUM_SYS_TIMEOUT leaves out.
    std::size_t udp_blocks = 0;
};

/// Those that the options or the ports speak of.
std::vector<Application> applications_of(const Options& options, const PortsSeen& ports = {});

std::size_t total_of(const std::vector<Application>& applications, std::size_t Application::*figure);
/// Of those for which the figure is not 0, such as "DHCP, mDNS".
std::string names_of(const std::vector<Application>& applications, std::size_t Application::*figure);

}  // namespace pbufkit::app::lwip
