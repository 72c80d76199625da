#include "inspect/pool_names.hpp"

#include <algorithm>
#include <array>

#include "support/units.hpp"

namespace pbufkit::app::inspect {
namespace {

struct KnownPool {
    std::string_view name;
    std::string_view element;
    bool holds_traffic = false;
    std::string_view option{};  ///< If it is not MEMP_NUM_ and the name.
};

constexpr auto known_pools = std::to_array<KnownPool>({
    {"HEAP", "", false, "MEM_SIZE"},
    {"PBUF_POOL", "pbuf", true, "PBUF_POOL_SIZE"},
    {"PBUF", "pbuf", true},
    {"RAW_PCB", "raw_pcb"},
    {"UDP_PCB", "udp_pcb"},
    {"TCP_PCB", "tcp_pcb"},
    {"TCP_PCB_LISTEN", "tcp_pcb_listen"},
    {"TCP_SEG", "tcp_seg", true},
    {"ALTCP_PCB", "altcp_pcb"},
    {"REASSDATA", "ip_reassdata"},
    {"IP6_REASSDATA", "ip6_reassdata", false, "MEMP_NUM_REASSDATA"},
    {"FRAG_PBUF", "pbuf_custom_ref", true},
    {"NETBUF", "netbuf", true},
    {"NETCONN", "netconn"},
    {"TCPIP_MSG_API", "tcpip_msg"},
    {"TCPIP_MSG_INPKT", "tcpip_msg", true},
    {"API_MSG", ""},
    {"DNS_API_MSG", ""},
    {"SOCKET_SETGETSOCKOPT_DATA", ""},
    {"SELECT_CB", ""},
    {"NETIFAPI_MSG", ""},
    {"ARP_QUEUE", "etharp_q_entry"},
    {"ND6_QUEUE", "nd6_q_entry"},
    {"IGMP_GROUP", "igmp_group"},
    {"MLD6_GROUP", "mld_group"},
    {"SYS_TIMEOUT", "sys_timeo"},
    {"NETDB", ""},
    {"LOCALHOSTLIST", ""},
    {"SNMP_NODE", ""},
    {"SNMP_ROOTNODE", ""},
    {"SNMP_VARBIND", ""},
    {"SNMP_VALUE", ""},
    {"PPP_PCB", ""},
    {"PPPOS_PCB", "", false, "MEMP_NUM_PPPOS_INTERFACES"},
    {"PPPOE_IF", "", false, "MEMP_NUM_PPPOE_INTERFACES"},
    {"HTTPD_STATE", "", false, "MEMP_NUM_PARALLEL_HTTPD_CONNS"},
    {"HTTPD_SSI_STATE", "", false, "MEMP_NUM_PARALLEL_HTTPD_SSI_CONNS"},
});

const KnownPool* find_known(std::string_view pool) {
    const auto found = std::find_if(known_pools.begin(), known_pools.end(),
                                    [&](const KnownPool& each) { return each.name == pool; });
    return found == known_pools.end() ? nullptr : &*found;
}

bool is_receive_pool(std::string_view pool) {
    return find_known(pool) == nullptr && lower_case(pool).find("rx") != std::string::npos;
}

}  // namespace

std::string pool_described_as(std::string_view description) {
    std::string name(description);
    for (char& letter : name)
        letter = letter == ' ' ? '_' : static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
    if (name.starts_with("MEMP_")) name.erase(0, 5);
    if (name == "PBUF_REF/ROM") return "PBUF";
    if (name == "MEM") return "HEAP";
    if (name.starts_with("MALLOC_")) return "POOL_" + name.substr(7);
    const bool is_sentence = description.find(' ') != std::string_view::npos;  // As in STM32Cube.
    return is_sentence && is_receive_pool(name) ? "RX_POOL" : name;
}

std::string option_for(std::string_view pool) {
    const KnownPool* known = find_known(pool);
    if (known == nullptr) return is_receive_pool(pool) ? "RX_POOL" : std::string(pool);
    return known->option.empty() ? "MEMP_NUM_" + std::string(pool) : std::string(known->option);
}

bool is_option(std::string_view name) {
    constexpr auto others =
        std::to_array<std::string_view>({"MEM_SIZE", "PBUF_POOL_SIZE", "RX_POOL", "IP_REASS_MAX_PBUFS",
                                         "TCP_SND_QUEUELEN", "TCP_DEFAULT_LISTEN_BACKLOG"});
    return name.starts_with("MEMP_NUM_") || name.ends_with("MBOX_SIZE") ||
           std::count(others.begin(), others.end(), name) != 0;
}

bool sizes_memory(std::string_view option) {
    return !is_option(option) || option.starts_with("MEMP_NUM_") || option == "MEM_SIZE" ||
           option == "PBUF_POOL_SIZE" || option == "RX_POOL";
}

bool holds_traffic(std::string_view pool) {
    const KnownPool* known = find_known(pool);
    return known == nullptr ? is_receive_pool(pool) : known->holds_traffic;
}

std::string_view element_of(std::string_view pool) {
    const KnownPool* known = find_known(pool);
    return known == nullptr ? "" : known->element;
}

}  // namespace pbufkit::app::inspect
