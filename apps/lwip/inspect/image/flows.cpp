#include "inspect/image/flows.hpp"

#include "pbufkit/stack/wire/ipv4.hpp"

namespace pbufkit::app::inspect {
namespace {

constexpr std::uint32_t ipv6_type = 6;     // IPADDR_TYPE_V6
constexpr std::uint32_t tcp_group = 0x10;  // NETCONN_TCP
constexpr std::uint32_t udp_group = 0x20;

std::uint32_t group_of(const Object& netconn) { return netconn["type"].number() & 0xF0U; }

/// An `ip_addr_t` has a `type` only in a build for both families.
void set_peer(const Object& address, Flow& flow) {
    const bool is_ipv6 =
        address["type"] ? address["type"].number() == ipv6_type : address && address.type().size >= 16;
    if (!is_ipv6) {
        flow.remote_address = __builtin_bswap32(address.number());
        return;
    }
    const std::vector<Object> words = (address["ip6"] ? address["ip6"] : address)["addr"].elements();
    for (std::size_t at = 0; at < std::min(flow.remote_address6.size(), words.size() * 4); ++at) {
        flow.remote_address6[at] = static_cast<std::uint8_t>(words[at / 4].number() >> at % 4 * 8);
    }
}

}  // namespace

std::vector<Object> interfaces_of(const Device& device) {
    const Object all = device.variable("netif_list", "netif");
    std::vector<Object> interfaces;
    // lwIP numbers them with a byte, so a longer list has a cycle.
    for (Object netif = (all ? all : device.variable("netif_default", "netif")).target();
         netif.is_readable() && interfaces.size() <= UINT8_MAX; netif = netif["next"].target())
        interfaces.push_back(netif);
    return interfaces;
}

Flow flow_of_pcb(const Object& pcb, std::uint8_t protocol) {
    Flow flow{.remote_port = static_cast<std::uint16_t>(pcb["remote_port"].number()),
              .local_port = static_cast<std::uint16_t>(pcb["local_port"].number()),
              .protocol = protocol};
    set_peer(pcb["remote_ip"], flow);
    return pcb ? flow : Flow{};
}

Flow flow_of_netconn(const Object& netconn) {
    constexpr std::uint32_t listening = 2;  // NETCONN_LISTEN. Such a control block has no peer.
    const std::uint32_t group = group_of(netconn);
    if (group == udp_group) return flow_of_pcb(netconn["udp"].target(), wire::protocol::udp);
    if (group != tcp_group || netconn["state"].number() == listening) return {};
    return flow_of_pcb(netconn["tcp"].target(), wire::protocol::tcp);
}

Flow flow_of_fragments(const Object& datagram) {
    const Object header = datagram["iphdr"];
    if (!header["_proto"]) return {};
    return {.remote_address = __builtin_bswap32(header["src"].number()),
            .protocol = static_cast<std::uint8_t>(header["_proto"].number())};
}

bool awaits_close(const Object& control_block) {
    constexpr std::uint32_t close_wait = 7;  // Of `enum tcp_state`.
    if (!control_block) return false;
    if (control_block.type().tag == "tcp_pcb") return control_block["state"].number() == close_wait;
    // A reset takes a netconn's control block away.
    return control_block.type().tag == "netconn" && group_of(control_block) == tcp_group &&
           (control_block["tcp"].number() == 0 ||
            control_block["tcp"].target()["state"].number() == close_wait);
}

}  // namespace pbufkit::app::inspect
