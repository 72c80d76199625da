#include "lwip/advice/case.hpp"

#include "lwip/options/rules.hpp"
#include "lwip/options/static_ram.hpp"

namespace pbufkit::app::lwip {

Case::Case(const Followed& capture, const Options& configuration, const Given& said)
    : followed(capture),
      observed(capture.observed),
      options(configuration),
      given(said),
      target(configuration, said.firmware),
      applications(applications_of(configuration, capture.observed.ports)) {}

bool Case::is_limit(std::string_view option) const {
    if (option == rx_pool) return target.rx_buffers != 0;
    if (option == "MEM_SIZE") return options.has_own_heap();
    if (option == "TCP_WND") return target.has_tcp;
    if (option == "IP_REASS_MAX_PBUFS") return reassembly_queues(options) != 0;
    if (option.starts_with("MEMP_NUM_") || option == "PBUF_POOL_SIZE") {
        return options.has_own_pools() && element_size(options, option) != 0;
    }
    // What is left are the mailboxes. One of size 0 is up to the port.
    if (configured(option) == 0) return false;
    if (option == "TCPIP_MBOX_SIZE") return !options.is_on("NO_SYS");
    return target.has_netconns &&
           options.is_on(option == "DEFAULT_UDP_RECVMBOX_SIZE" ? "LWIP_UDP" : "LWIP_TCP");
}

std::size_t Case::wanted_connections() const {
    const bool turned_some_away =
        observed.has(Sign::unanswered_syn) || observed.has(Sign::reset_after_handshake);
    return std::max(
        {seen_connections(), given.connections, turned_some_away ? observed.connections_wanted : 0});
}

/// Each further connection holds as much as the busiest in the capture or, with none, a full send buffer.
std::size_t Case::need(const Peaks& peaks, Resource resource) const {
    std::size_t each = peaks.one_connection[resource];
    if (seen_connections() == 0) {
        if (resource == Resource::heap) each = send_buffer_bytes();
        if (resource == Resource::pbuf_pool) each = buffers_per_frame();
        if (resource == Resource::tcp_seg) each = send_segments();
    }
    return peaks.need[resource] + further_connections() * (resource == Resource::tcp_pcb ? 1 : each);
}

std::size_t Case::window_segments() const {
    return target.has_tcp ? detail::divide_up(target.window, target.mss) : 0;
}

std::size_t Case::send_segments() const {
    return target.has_tcp ? detail::divide_up(target.send_buffer, target.mss) : 0;
}

std::size_t Case::block(std::size_t request) const {
    return request + FirstFitHeap::header_size({target.heap_size, target.alignment});
}

std::size_t Case::surely_kept() const { return total_of(applications_of(options), &Application::kept); }

bool Case::may_not_copy() const {
    return target.writes == Writes::either && observed.largest_flight != 0 && observed.only_port_80_sends &&
           !options["MEM_SIZE"].origin.starts_with("--");
}

}  // namespace pbufkit::app::lwip
