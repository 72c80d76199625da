#include <fmt/format.h>

#include "advice/sizing.hpp"

namespace pbufkit::app::lwip {
namespace {

/// What a limit depends on comes after it, here and in `sized_options`.
constexpr auto further_options = std::to_array<std::string_view>(
    {memp::tcp_pcb_listen.option, memp::altcp_pcb.option, memp::udp_pcb.option, memp::raw_pcb.option,
     memp::frag_pbuf.option, memp::arp_queue.option, memp::nd6_queue.option, memp::igmp_group.option,
     memp::mld6_group.option, memp::sys_timeout.option, memp::netdb.option, memp::netconn.option,
     memp::netbuf.option, memp::tcpip_msg_api.option, memp::tcpip_msg_inpkt.option, "TCPIP_MBOX_SIZE",
     "DEFAULT_TCP_RECVMBOX_SIZE", "DEFAULT_UDP_RECVMBOX_SIZE", "DEFAULT_ACCEPTMBOX_SIZE"});

/// The model leaves out lwIP's applications, since a port does not prove them. Here the options do.
std::size_t heap_need(const Case& facts) {
    const Observed& observed = facts.observed;
    std::size_t need = facts.need(facts.followed.estimate, Resource::heap);
    // What a web server sent although the heap could not have held it was not copied.
    if (facts.may_not_copy() && need > facts.configured(memp::heap.option) &&
        facts.further_connections() == 0)
        need = 0;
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
    return {option, resource, floor, estimate, std::max(estimate, followed.ceiling.max[resource]), need};
}

/// The likely and the worst use of a limit that the model only counts.
std::pair<std::size_t, std::size_t> counted(const Case& facts, std::string_view option) {
    const Observed& observed = facts.observed;
    if (option == memp::tcpip_msg_inpkt.option || option == "TCPIP_MBOX_SIZE") {
        return {facts.followed.likely_input.longest, facts.followed.worst_input.longest};
    }
    if (option == memp::netbuf.option || option == "DEFAULT_UDP_RECVMBOX_SIZE") {
        return {observed.backlog.datagrams, std::max(observed.backlog.datagrams, observed.burst.datagrams)};
    }
    if (option == "DEFAULT_TCP_RECVMBOX_SIZE") return {0, observed.unread_segments};
    if (option == "DEFAULT_ACCEPTMBOX_SIZE") return {0, facts.wanted_connections()};
    const std::size_t seen = option == memp::netconn.option ? facts.wanted_connections() + facts.servers()
                             : option == memp::tcp_pcb_listen.option ? observed.ports.tcp.size()
                             : option == memp::udp_pcb.option        ? observed.ports.udp.size()
                                                                     : 0;
    return {seen, seen};
}

/// The device did all that the capture shows with the sizes that it has, so a need above one of them may be
/// the model's error. It is proof only where a shortage showed, could not have shown, or lies in what was not
/// run.
bool need_proves_shortage(const Case& facts, const Sizing& sizing, bool is_suspect) {
    const bool is_input = sizing.option == memp::tcpip_msg_inpkt.option || sizing.option == "TCPIP_MBOX_SIZE";
    const bool loses_unseen = facts.observed.burst.datagrams != 0;
    if (is_input) return loses_unseen;
    if (!sizing.resource) return sizing.option == memp::netconn.option && facts.further_connections() != 0;
    if (facts.is_supposed(sizing.option) || facts.further_connections() != 0) return true;
    if (sizing.resource == Resource::heap && facts.may_not_copy()) return false;
    return is_suspect || sizing.resource == Resource::fragments ||
           (sizing.resource == Resource::pbuf_pool && loses_unseen);
}

/// A counter overrules the model.
void heed_counter(const Case& facts, Sizing& sizing) {
    sizing.measured = facts.counters.peak(sizing.option);
    if (facts.counters.failures(sizing.option) != 0) {
        sizing.is_too_small = true;
        sizing.need = std::max(
            {sizing.need, sizing.measured.value_or(0), sizing.limits_something ? sizing.configured + 1 : 0});
    }
    const std::optional<std::size_t> peak = facts.proven_peak(sizing.option);
    if (!peak) return;
    // The peak of the control blocks counts TIME_WAIT, and that of a mailbox is only a bound.
    const bool is_bound = !sizing.measured || sizing.resource == Resource::tcp_pcb;
    const bool is_per_connection =
        sizing.option == memp::netconn.option || sizing.option == memp::altcp_pcb.option;
    const std::size_t further = sizing.resource
                                    ? facts.further_need(facts.followed.estimate, *sizing.resource)
                                    : (is_per_connection ? facts.further_connections() : 0);
    sizing.need = is_bound ? std::min(sizing.need, *peak + further) : *peak + further;
    sizing.is_too_small = sizing.needs_more();
}

void judge(const Case& facts, bool is_suspect, Sizing& sizing) {
    sizing.recommended = sizing.configured = facts.configured(sizing.option);
    sizing.is_read = facts.is_read(sizing.option);
    sizing.is_too_small = sizing.needs_more() && need_proves_shortage(facts, sizing, is_suspect);
    heed_counter(facts, sizing);
    sizing.why = sizing.is_read
                     ? fmt::format("{} stays.", sizing.configured)
                     : fmt::format("{} is only assumed, as the value could not be read.", sizing.configured);
}

}  // namespace

Sizing* find_sizing(std::vector<Sizing>& sizings, std::string_view option) {
    const auto found = std::ranges::find(sizings, option, &Sizing::option);
    return found == sizings.end() ? nullptr : &*found;
}

std::vector<Sizing> measure(const Case& facts, const std::vector<Suspect>& suspects) {
    std::vector<Sizing> sizings;
    for (const auto& [resource, option] : sized_options) {
        const bool is_drivers = resource == Resource::pbuf_pool && facts.target.rx_buffers != 0;
        sizings.push_back(modelled(facts, resource, is_drivers ? rx_pool : option));
        if (is_drivers) sizings.push_back({option});
    }
    for (Sizing& sizing : sizings) sizing.limits_something = facts.is_limit(sizing.option);
    for (const std::string_view option : further_options) {
        if (!facts.is_limit(option) || !facts.is_read(option)) continue;
        const auto [likely, worst] = counted(facts, option);
        sizings.push_back({option, {}, 0, likely, std::max(likely, worst), likely});
    }
    const auto add_accused = [&](std::string_view option) {
        if (option == leak || find_sizing(sizings, option) != nullptr) return;
        const bool is_pool = option.starts_with("MEMP_NUM_");
        sizings.push_back({.option = option, .limits_something = !is_pool || facts.options.has_own_pools()});
    };
    for (const Suspect& suspect : suspects) add_accused(suspect.name);
    for (const auto& [option, counter] : facts.counters.by_option) {
        if (counter.failures != 0) add_accused(option);
    }
    for (Sizing& sizing : sizings) judge(facts, is_among(suspects, sizing.option), sizing);
    return sizings;
}

}  // namespace pbufkit::app::lwip
