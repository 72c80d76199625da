// The checks in init.c, from lwIP 1.4.0 to 2.2.1, that depend on lwipopts.h.
#include "options/rule.hpp"

namespace pbufkit::app::lwip {
namespace {

bool bare_metal(Values& v) { return v.option("NO_SYS").value == 1; }
bool sequential(Values& v) { return v.on("LWIP_NETCONN") || v.on("LWIP_SOCKET"); }
bool ppp(Values& v) { return v.since(v2_0) && v.on("PPP_SUPPORT"); }
bool checks_counts(Values& v) { return v.before(v1_4_1) || v.pools(); }
bool checks_netconns(Values& v) { return v.since(v1_4_1) && v.off("LWIP_DISABLE_MEMP_SANITY_CHECKS"); }
bool sanity(Values& v) { return v.since(v1_4_1) && v.tcp() && v.off("LWIP_DISABLE_TCP_SANITY_CHECKS"); }
bool scaled(Values& v) { return v.since(v2_0) && v.tcp() && v.on("LWIP_WND_SCALE"); }
bool custom_heap(Values& v) { return v.since(v2_2_1) && v.on("MEM_CUSTOM_ALLOCATOR"); }
std::int64_t scale(Values& v) { return std::min<std::int64_t>(v["TCP_RCV_SCALE"], 31); }

/// Since 2.0 the check is nested so that it runs only where the counts hardly matter.
bool limits_netconns(Values& v) {
    return checks_netconns(v) &&
           (v.since(v2_0) ? !v.pools() && !sequential(v) : v.pools() && v.on("LWIP_NETCONN"));
}

std::int64_t own_timers(Values& v) {
    if (v.since(v2_2)) return v["LWIP_NUM_SYS_TIMEOUT_INTERNAL"];
    std::int64_t timers = v.term("LWIP_DHCP");  // It has two.
    for (const char* each :
         {"LWIP_TCP", "IP_REASSEMBLY", "LWIP_ARP", "LWIP_DHCP", "LWIP_AUTOIP", "LWIP_IGMP", "LWIP_DNS"})
        timers += v.term(each);
    if (v.since(v2_0) && v.on("LWIP_IPV6")) timers += 1 + v.term("LWIP_IPV6_REASS") + v.term("LWIP_IPV6_MLD");
    timers += v.term(v.since(v2_1) && v.options().release ? "PPP_NUM_TIMEOUTS" : "PPP_SUPPORT");
    v.mention("lwIP has " + std::to_string(timers));
    return timers;
}

bool always(Values& /*values*/) { return true; }

constexpr auto tested = std::to_array<TestedOption>({
    {"TCP_WND", always},
    {"TCP_SND_QUEUELEN", always},
    {"TCP_MAXRTX", always},
    {"TCP_SYNMAXRTX", always},
    {"TCP_OVERSIZE", always},
    {"TCP_DEFAULT_LISTEN_BACKLOG", always},
    {"PBUF_POOL_BUFSIZE", always},
    {"MEM_ALIGNMENT", always},
    {"LWIP_TCP_MAX_SACK_NUM", [](Values& v) { return v.since(v2_1); }},
    {memp::heap.option, [](Values& v) { return v.heap(); }},
    {"TCP_RCV_SCALE", scaled},
    {memp::arp_queue.option, checks_counts},
    {memp::raw_pcb.option, checks_counts},
    {memp::udp_pcb.option, checks_counts},
    {memp::tcp_pcb.option, checks_counts},
    {memp::igmp_group.option, checks_counts},
    {memp::tcpip_msg_api.option, checks_counts},
    {memp::sys_timeout.option, checks_counts},
    {memp::reassdata.option, checks_counts},
    {"IP_REASS_MAX_PBUFS", checks_counts},
    {"TCP_MSS", sanity},
    {"TCP_SND_BUF", sanity},
    {"TCP_SNDLOWAT", sanity},
    {"TCP_SNDQUEUELOWAT", sanity},
    {memp::pbuf_pool.option, sanity},
    {memp::tcp_seg.option, sanity},
});

constexpr auto checks = std::to_array<Rule>({
    // Features that need others.
    {"LWIP_IPV4 or LWIP_IPV6 must be on", [](Values& v) { return v.since(v2_0) && v.off("LWIP_IPV4") && v.off("LWIP_IPV6"); }},
    {"IP_SOF_BROADCAST_RECV needs IP_SOF_BROADCAST", [](Values& v) { return v.on("IP_SOF_BROADCAST_RECV") && v.off("IP_SOF_BROADCAST"); }},
    {"LWIP_UDPLITE needs LWIP_UDP", [](Values& v) { return v.on("LWIP_UDPLITE") && v.off("LWIP_UDP"); }},
    {"LWIP_DHCP needs LWIP_UDP", [](Values& v) { return v.on("LWIP_DHCP") && v.off("LWIP_UDP"); }},
    {"LWIP_DNS needs LWIP_UDP", [](Values& v) { return v.on("LWIP_DNS") && v.off("LWIP_UDP"); }},
    {"LWIP_MULTICAST_TX_OPTIONS needs LWIP_UDP or LWIP_RAW", [](Values& v) { return v.since(v2_0) && v.on("LWIP_MULTICAST_TX_OPTIONS") && v.off("LWIP_UDP") && v.off("LWIP_RAW"); }},
    {"LWIP_IGMP needs LWIP_MULTICAST_TX_OPTIONS", [](Values& v) { return v.since(v2_0) && v.pools() && v.on("LWIP_IGMP") && v.off("LWIP_MULTICAST_TX_OPTIONS"); }},
    {"LWIP_DHCP_AUTOIP_COOP needs LWIP_DHCP and LWIP_AUTOIP", [](Values& v) { return v.on("LWIP_DHCP_AUTOIP_COOP") && (v.off("LWIP_DHCP") || v.off("LWIP_AUTOIP")); }},
    {"LWIP_DHCP_DOES_ACD_CHECK needs LWIP_DHCP and LWIP_ARP and LWIP_ACD", [](Values& v) { return v.since(v2_2) && v.on("LWIP_DHCP_DOES_ACD_CHECK") && (v.off("LWIP_DHCP") || v.off("LWIP_ARP") || v.off("LWIP_ACD")); }},
    {"DHCP_DOES_ARP_CHECK needs LWIP_DHCP and LWIP_ARP", [](Values& v) { return v.before(v2_2) && v.on("DHCP_DOES_ARP_CHECK") && (v.off("LWIP_DHCP") || v.off("LWIP_ARP")); }},
    {"LWIP_IGMP and LWIP_SNMP need LWIP_UDP", [](Values& v) { return v.before(v2_0) && v.off("LWIP_UDP") && (v.on("LWIP_IGMP") || v.on("LWIP_SNMP")); }},
    {"LWIP_SOCKET needs LWIP_NETCONN", [](Values& v) { return v.before(v2_0) && v.on("LWIP_SOCKET") && v.off("LWIP_NETCONN"); }},
    {"LWIP_AUTOIP needs LWIP_ARP", [](Values& v) { return v.on("LWIP_AUTOIP") && v.off("LWIP_ARP"); }},
    {"LWIP_ARP needs LWIP_ETHERNET", [](Values& v) { return v.on("LWIP_ARP") && v.off("LWIP_ETHERNET"); }},
    {"PPPOE_SUPPORT needs LWIP_ETHERNET", [](Values& v) { return v.since(v2_0) && v.on("PPPOE_SUPPORT") && v.off("LWIP_ETHERNET"); }},
    {"DNS_LOCAL_HOSTLIST needs DNS_LOCAL_HOSTLIST_INIT or DNS_LOCAL_HOSTLIST_IS_DYNAMIC", [](Values& v) { return v.on("DNS_LOCAL_HOSTLIST") && v.off("DNS_LOCAL_HOSTLIST_IS_DYNAMIC") && !v.defines("DNS_LOCAL_HOSTLIST_INIT"); }},

    // Threads.
    {"LWIP_NETCONN and LWIP_SOCKET, which are on by default, need NO_SYS 0", [](Values& v) { return sequential(v) && bare_metal(v); }},
    {"LWIP_NETIF_API needs NO_SYS 0", [](Values& v) { return v.on("LWIP_NETIF_API") && bare_metal(v); }},
    {"LWIP_PPP_API needs NO_SYS 0", [](Values& v) { return v.since(v2_0) && v.on("LWIP_PPP_API") && bare_metal(v); }},
    {"LWIP_TCPIP_CORE_LOCKING_INPUT needs LWIP_TCPIP_CORE_LOCKING", [](Values& v) { return v.on("LWIP_TCPIP_CORE_LOCKING_INPUT") && v.off("LWIP_TCPIP_CORE_LOCKING"); }},
    {"LWIP_NETCONN_FULLDUPLEX needs LWIP_NETCONN_SEM_PER_THREAD", [](Values& v) { return v.since(v2_1_3) && v.on("LWIP_NETCONN_FULLDUPLEX") && v.off("LWIP_NETCONN_SEM_PER_THREAD"); }},
    {"LWIP_COMPAT_MUTEX with LWIP_TCPIP_CORE_LOCKING needs LWIP_COMPAT_MUTEX_ALLOWED", [](Values& v) { return v.since(v2_0) && v.off("NO_SYS") && v.on("LWIP_TCPIP_CORE_LOCKING") && v.on("LWIP_COMPAT_MUTEX") && !v.defines("LWIP_COMPAT_MUTEX_ALLOWED"); }},

    // PPP.
    {"LWIP_PPP_API needs PPP_SUPPORT", [](Values& v) { return v.since(v2_0) && v.on("LWIP_PPP_API") && v.off("PPP_SUPPORT"); }},
    {"PPP_SUPPORT needs PPPOS_SUPPORT, PPPOE_SUPPORT or PPPOL2TP_SUPPORT", [](Values& v) { return ppp(v) && v.off("PPPOS_SUPPORT") && v.off("PPPOE_SUPPORT") && v.off("PPPOL2TP_SUPPORT"); }},
    {"PPP_SUPPORT needs PPP_IPV4_SUPPORT or PPP_IPV6_SUPPORT", [](Values& v) { return ppp(v) && v.off("PPP_IPV4_SUPPORT") && v.off("PPP_IPV6_SUPPORT"); }},
    {"PPP_IPV4_SUPPORT needs LWIP_IPV4", [](Values& v) { return ppp(v) && v.on("PPP_IPV4_SUPPORT") && v.off("LWIP_IPV4"); }},
    {"PPP_IPV6_SUPPORT needs LWIP_IPV6", [](Values& v) { return ppp(v) && v.on("PPP_IPV6_SUPPORT") && v.off("LWIP_IPV6"); }},
    {"CCP_SUPPORT needs MPPE_SUPPORT", [](Values& v) { return v.since(v2_2) && ppp(v) && v.on("CCP_SUPPORT") && v.off("MPPE_SUPPORT"); }},

    // The heap and the pools.
    {"PBUF_POOL_BUFSIZE must be more than MEM_ALIGNMENT", [](Values& v) { return v["PBUF_POOL_BUFSIZE"] <= v["MEM_ALIGNMENT"]; }},
    {"TCP needs at least one MEMP_NUM_TCP_PCB", [](Values& v) { return checks_counts(v) && v.tcp() && v[memp::tcp_pcb.option] == 0; }},
    {"UDP needs at least one MEMP_NUM_UDP_PCB", [](Values& v) { return checks_counts(v) && v.on("LWIP_UDP") && v[memp::udp_pcb.option] == 0; }},
    {"LWIP_RAW needs at least one MEMP_NUM_RAW_PCB", [](Values& v) { return checks_counts(v) && v.on("LWIP_RAW") && v[memp::raw_pcb.option] == 0; }},
    {"ARP_QUEUEING needs at least one MEMP_NUM_ARP_QUEUE", [](Values& v) { return checks_counts(v) && v.on("LWIP_ARP") && v.on("ARP_QUEUEING") && v[memp::arp_queue.option] == 0; }},
    {"Netconn and sockets need at least one MEMP_NUM_TCPIP_MSG_API", [](Values& v) { return checks_counts(v) && sequential(v) && v[memp::tcpip_msg_api.option] == 0; }},
    {"LWIP_IGMP needs at least two MEMP_NUM_IGMP_GROUP", [](Values& v) { return checks_counts(v) && v.on("LWIP_IGMP") && v[memp::igmp_group.option] < 2; }},
    {"MEMP_NUM_SYS_TIMEOUT must cover lwIP's own timers", [](Values& v) { return checks_counts(v) && v.on("LWIP_TIMERS") && v[memp::sys_timeout.option] < own_timers(v); }},
    {"MEMP_NUM_REASSDATA must be at most IP_REASS_MAX_PBUFS", [](Values& v) { return checks_counts(v) && v.on("IP_REASSEMBLY") && v[memp::reassdata.option] > v["IP_REASS_MAX_PBUFS"]; }},
    {"MEM_CUSTOM_ALLOCATOR needs MEM_CUSTOM_MALLOC, MEM_CUSTOM_CALLOC and MEM_CUSTOM_FREE", [](Values& v) { return custom_heap(v) && v.off("MEM_LIBC_MALLOC") && !(v.defines("MEM_CUSTOM_MALLOC") && v.defines("MEM_CUSTOM_CALLOC") && v.defines("MEM_CUSTOM_FREE")); }},
    {"MEM_USE_POOLS needs MEMP_USE_CUSTOM_POOLS", [](Values& v) { return v.on("MEM_USE_POOLS") && v.off("MEMP_USE_CUSTOM_POOLS"); }},
    {"MEM_USE_POOLS excludes MEM_LIBC_MALLOC, MEM_CUSTOM_ALLOCATOR and MEMP_MEM_MALLOC", [](Values& v) { return v.on("MEM_USE_POOLS") && (v.on("MEM_LIBC_MALLOC") || custom_heap(v) || (v.since(v2_0) && !v.pools())); }},
    {"MEMP_MEM_MALLOC excludes LWIP_HOOK_MEMP_AVAILABLE", [](Values& v) { return v.since(v2_0) && !v.pools() && v.defines("LWIP_HOOK_MEMP_AVAILABLE"); }},

    {"Sockets need at least one MEMP_NUM_NETCONN", [](Values& v) { return checks_netconns(v) && !v.pools() && v.on("LWIP_SOCKET") && v[memp::netconn.option] == 0; }},
    {"MEMP_NUM_NETCONN must be at most the sum of the control blocks", [](Values& v) { return limits_netconns(v) && v[memp::netconn.option] > v[memp::tcp_pcb.option] + v[memp::tcp_pcb_listen.option] + v[memp::udp_pcb.option] + v[memp::raw_pcb.option]; }},

    // Options that are gone.
    {"MEMP_NUM_TCPIP_MSG is no longer an option. Remove it", [](Values& v) { return v.defines("MEMP_NUM_TCPIP_MSG"); }},
    {"TCP_REXMIT_DEBUG is no longer an option. Remove it", [](Values& v) { return v.defines("TCP_REXMIT_DEBUG"); }},
    {"RAW_STATS is no longer an option. Remove it", [](Values& v) { return v.defines("RAW_STATS"); }},
    {"ETHARP_QUEUE_FIRST is no longer an option. Remove it", [](Values& v) { return v.defines("ETHARP_QUEUE_FIRST"); }},
    {"ETHARP_ALWAYS_INSERT is no longer an option. Remove it", [](Values& v) { return v.defines("ETHARP_ALWAYS_INSERT"); }},

    // TCP.
    {"TCP_WND must be at most 65535 without LWIP_WND_SCALE", [](Values& v) { return v.tcp() && (v.before(v2_0) || v.off("LWIP_WND_SCALE")) && v["TCP_WND"] > 65535; }},
    {"TCP_RCV_SCALE must be at most 14", [](Values& v) { return scaled(v) && scale(v) > 14; }},
    {"TCP_WND, shifted right by TCP_RCV_SCALE, must be from 1 to 65535", [](Values& v) { return scaled(v) && (v["TCP_WND"] > std::int64_t{65535} << scale(v) || v["TCP_WND"] >> scale(v) == 0); }},
    {"TCP_SND_QUEUELEN must be from 2 to 65535", [](Values& v) { return v.tcp() && (v["TCP_SND_QUEUELEN"] < 2 || v["TCP_SND_QUEUELEN"] > 65535); }},
    {"TCP_MAXRTX and TCP_SYNMAXRTX must be at most 12", [](Values& v) { return v.tcp() && (v["TCP_MAXRTX"] > 12 || v["TCP_SYNMAXRTX"] > 12); }},
    {"TCP_DEFAULT_LISTEN_BACKLOG must be at most 255", [](Values& v) { return v.tcp() && v.on("TCP_LISTEN_BACKLOG") && v["TCP_DEFAULT_LISTEN_BACKLOG"] > 255; }},
    {"LWIP_TCP_SACK_OUT needs TCP_QUEUE_OOSEQ", [](Values& v) { return v.since(v2_1) && v.tcp() && v.on("LWIP_TCP_SACK_OUT") && v.off("TCP_QUEUE_OOSEQ"); }},
    {"LWIP_TCP_SACK_OUT needs at least one LWIP_TCP_MAX_SACK_NUM", [](Values& v) { return v.since(v2_1) && v.tcp() && v.on("LWIP_TCP_SACK_OUT") && v["LWIP_TCP_MAX_SACK_NUM"] == 0; }},
    {"Exactly one of LWIP_EVENT_API and LWIP_CALLBACK_API must be on", [](Values& v) { return v.tcp() && (v["LWIP_EVENT_API"] != 0) == (v["LWIP_CALLBACK_API"] != 0); }},
    {"LWIP_ALTCP excludes LWIP_EVENT_API", [](Values& v) { return v.since(v2_1) && v.on("LWIP_ALTCP") && v.on("LWIP_EVENT_API"); }},
    {"LWIP_NETIF_TX_SINGLE_PBUF needs a TCP_OVERSIZE above 0", [](Values& v) { return v.tcp() && v.on("LWIP_NETIF_TX_SINGLE_PBUF") && v["TCP_OVERSIZE"] == 0; }},

    // LWIP_DISABLE_TCP_SANITY_CHECKS turns these off.
    {"MEMP_NUM_TCP_SEG must be at least TCP_SND_QUEUELEN", [](Values& v) { return sanity(v) && v.pools() && v[memp::tcp_seg.option] < v["TCP_SND_QUEUELEN"]; }},
    {"TCP_SND_BUF must be at least twice TCP_MSS", [](Values& v) { return sanity(v) && v["TCP_SND_BUF"] < 2 * v.mss(); }},
    {"TCP_SND_QUEUELEN must be at least 2 x (TCP_SND_BUF / TCP_MSS)", [](Values& v) { return sanity(v) && v["TCP_SND_QUEUELEN"] < 2 * (v["TCP_SND_BUF"] / v.mss()); }},
    {"TCP_SNDLOWAT must be less than TCP_SND_BUF", [](Values& v) { return sanity(v) && v["TCP_SNDLOWAT"] >= v["TCP_SND_BUF"]; }},
    {"TCP_MSS must be at most 16382", [](Values& v) { return v.since(v2_2) && sanity(v) && v.mss() > 16382; }},
    {"TCP_SNDLOWAT must be less than 65535 - 4 x TCP_MSS", [](Values& v) { return v.since(v2_0) && sanity(v) && v["TCP_SNDLOWAT"] >= 65535 - 4 * v.mss(); }},
    {"TCP_SNDQUEUELOWAT must be less than TCP_SND_QUEUELEN", [](Values& v) { return sanity(v) && v["TCP_SNDQUEUELOWAT"] >= v["TCP_SND_QUEUELEN"]; }},
    {"PBUF_POOL_BUFSIZE must leave room for data after the headers", [](Values& v) { return v.since(v2_0) && sanity(v) && v.receives_into_pool() && v.buffer_payload() <= 0; }},
    {"TCP_WND must fit in PBUF_POOL_SIZE x (PBUF_POOL_BUFSIZE - headers)", [](Values& v) { return sanity(v) && v.receives_into_pool() && v["TCP_WND"] > v.pool_payload(); }},
    {"TCP_WND must be at least TCP_MSS", [](Values& v) { return sanity(v) && v["TCP_WND"] < v.mss(); }},
});

}  // namespace

std::span<const TestedOption> tested_options() { return tested; }
std::span<const Rule> compile_time_rules() { return checks; }

}  // namespace pbufkit::app::lwip
