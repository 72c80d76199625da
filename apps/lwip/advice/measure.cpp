#include "lwip/advice/sizing.hpp"

namespace pbufkit::app::lwip {
namespace {

constexpr auto further_options = std::to_array<std::string_view>(
    {"MEMP_NUM_TCP_PCB_LISTEN", "MEMP_NUM_ALTCP_PCB", "MEMP_NUM_UDP_PCB", "MEMP_NUM_RAW_PCB",
     "MEMP_NUM_FRAG_PBUF", "MEMP_NUM_ARP_QUEUE", "MEMP_NUM_ND6_QUEUE", "MEMP_NUM_IGMP_GROUP",
     "MEMP_NUM_MLD6_GROUP", "MEMP_NUM_SYS_TIMEOUT", "MEMP_NUM_NETDB", "MEMP_NUM_NETCONN", "MEMP_NUM_NETBUF",
     "MEMP_NUM_TCPIP_MSG_API", "MEMP_NUM_TCPIP_MSG_INPKT", "TCPIP_MBOX_SIZE", "DEFAULT_TCP_RECVMBOX_SIZE",
     "DEFAULT_UDP_RECVMBOX_SIZE", "DEFAULT_ACCEPTMBOX_SIZE"});

/// The model leaves out lwIP's applications, since a port does not prove them. Here the options do.
std::size_t heap_need(const Case& facts) {
    const Observed& observed = facts.observed;
    std::size_t need = facts.need(facts.followed.estimate, Resource::heap);
    for (const Application& each : facts.applications) {
        if (each.is_certain && each.was_seen) need = std::max(need, each.per_message);
    }
    if (observed.largest_ping_copy != 0) need = std::max(need, facts.block(observed.largest_ping_copy));
    // A driver that reclaims only a full ring never does if the heap cannot fill it, and sending stops.
    if (observed.datagrams_made > 1 && observed.datagrams_made <= facts.target.tx_ring) {
        need = std::max(need, (facts.target.tx_ring + 1) * facts.block(observed.largest_datagram_block));
    }
    return need + facts.surely_kept();
}

Sizing modelled(const Case& facts, Resource resource, std::string_view option) {
    const Followed& followed = facts.followed;
    // Making a listener borrows a control block for a moment.
    const std::size_t floor =
        std::max<std::size_t>(followed.floor.max[resource], resource == Resource::tcp_pcb ? 1 : 0);
    const std::size_t estimate = std::max(floor, followed.estimate.max[resource]);
    const std::size_t need = resource == Resource::fragments ? followed.largest_reassembled
                             : resource == Resource::heap    ? heap_need(facts)
                                                             : facts.need(followed.estimate, resource);
    return {option, resource, {}, floor, estimate, std::max(estimate, followed.ceiling.max[resource]), need};
}

/// The likely and the worst use of a limit that the model only counts.
std::pair<std::size_t, std::size_t> counted(const Case& facts, std::string_view option) {
    const Observed& observed = facts.observed;
    if (option == "MEMP_NUM_TCPIP_MSG_INPKT" || option == "TCPIP_MBOX_SIZE") {
        return {facts.followed.likely_input.longest, facts.followed.worst_input.longest};
    }
    if (option == "MEMP_NUM_NETBUF" || option == "DEFAULT_UDP_RECVMBOX_SIZE") {
        return {observed.backlog.datagrams, std::max(observed.backlog.datagrams, observed.burst.datagrams)};
    }
    if (option == "DEFAULT_TCP_RECVMBOX_SIZE") return {0, observed.unread_segments};
    if (option == "DEFAULT_ACCEPTMBOX_SIZE") return {0, facts.wanted_connections()};
    const std::size_t seen = option == "MEMP_NUM_NETCONN" ? facts.wanted_connections() + facts.servers()
                             : option == "MEMP_NUM_TCP_PCB_LISTEN" ? observed.ports.tcp.size()
                             : option == "MEMP_NUM_UDP_PCB"        ? observed.ports.udp.size()
                                                                   : 0;
    return {seen, seen};
}

/// Most counted limits would have shown on the wire had they run out, so they are left to the diagnosis.
/// Frames that are not answered can be lost without a trace.
bool need_can_prove_shortage(const Case& facts, const Sizing& sizing) {
    if (sizing.option != rx_pool && facts.options[sizing.option].may_be_in_missing_header) return false;
    if (sizing.resource == Resource::heap) return !facts.may_not_copy();
    if (sizing.option == "MEMP_NUM_NETCONN") return facts.further_connections() != 0;
    const bool is_input = sizing.option == "MEMP_NUM_TCPIP_MSG_INPKT" || sizing.option == "TCPIP_MBOX_SIZE";
    return sizing.resource || (is_input && facts.observed.burst.datagrams != 0);
}

void judge(const Case& facts, Sizing& sizing) {
    sizing.configured = sizing.option == rx_pool ? static_cast<std::int64_t>(facts.target.rx_buffers)
                                                 : facts.options[sizing.option].value;
    sizing.limits_something = facts.is_limit(sizing.option);
    sizing.is_too_small = sizing.limits_something && need_can_prove_shortage(facts, sizing) &&
                          static_cast<std::int64_t>(sizing.need) > sizing.configured.value_or(INT64_MAX);
    const auto measured = facts.given.statistics.find(sizing.option);
    if (measured == facts.given.statistics.end()) return;
    if (sizing.resource != Resource::tcp_pcb) sizing.need = std::max(sizing.need, measured->second.peak);
    if (measured->second.failures == 0) return;
    sizing.is_too_small = true;
    sizing.need = std::max(sizing.need, facts.configured(sizing.option) + 1);
}

}  // namespace

std::vector<Sizing> measure(const Case& facts) {
    std::vector<Sizing> sizings;
    for (const auto& [resource, option] : sized_options) {
        const bool is_drivers = resource == Resource::pbuf_pool && facts.target.rx_buffers != 0;
        sizings.push_back(modelled(facts, resource, is_drivers ? rx_pool : option));
        if (is_drivers) sizings.push_back({option, {}, {}});
    }
    for (const std::string_view option : further_options) {
        if (!facts.is_limit(option) || !facts.options[option].value) continue;
        const auto [likely, worst] = counted(facts, option);
        sizings.push_back({option, {}, {}, 0, likely, std::max(likely, worst), likely});
    }
    for (Sizing& sizing : sizings) judge(facts, sizing);
    return sizings;
}

}  // namespace pbufkit::app::lwip
