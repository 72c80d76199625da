#include "lwip/options/rules.hpp"

#include <fmt/format.h>

namespace pbufkit::app::lwip {
namespace {

/// Gives a rule its values, and notes which it used.
class Values {
public:
    explicit Values(const Options& options) : options_(options) {}

    std::int64_t operator[](std::string_view name) {
        const Option& option = options_[name];
        complete_ = complete_ && option.value;
        const std::string mention = fmt::format("{} is {}", name, option.value.value_or(0));
        if (std::find(used_.begin(), used_.end(), mention) == used_.end()) used_.push_back(mention);
        return option.value.value_or(1);
    }

    [[nodiscard]] bool on(std::string_view name) const { return options_.is_on(name); }
    [[nodiscard]] bool heap() const { return options_.has_own_heap(); }
    [[nodiscard]] bool pools() const { return options_.has_own_pools(); }
    [[nodiscard]] bool tcp() const { return on("LWIP_TCP"); }
    [[nodiscard]] bool sanity() const { return tcp() && !on("LWIP_DISABLE_TCP_SANITY_CHECKS"); }
    [[nodiscard]] bool scaled() const { return tcp() && on("LWIP_WND_SCALE"); }
    [[nodiscard]] bool has_custom_functions() const { return options_.has_custom_functions; }
    bool receives_into_pool() { return pools() && (*this)["PBUF_POOL_SIZE"] != 0; }
    std::int64_t buffer_payload() {
        return (*this)["PBUF_POOL_BUFSIZE"] - static_cast<std::int64_t>(header_allowance(options_));
    }
    /// Bounded, so that the product cannot overflow.
    std::int64_t pool_payload() {
        return (*this)["PBUF_POOL_SIZE"] * std::min<std::int64_t>(buffer_payload(), 1 << 30);
    }
    std::int64_t mss() { return std::max<std::int64_t>((*this)["TCP_MSS"], 1); }
    std::int64_t scale() { return std::min<std::int64_t>((*this)["TCP_RCV_SCALE"], 31); }

    [[nodiscard]] bool complete() const { return complete_; }
    [[nodiscard]] std::string used() const {
        return used_.empty() ? "" : fmt::format(" ({})", fmt::join(used_, ", "));
    }

private:
    const Options& options_;
    std::vector<std::string> used_;
    bool complete_ = true;
};

struct Rule {
    Severity severity;
    std::string_view message;
    bool (*is_broken)(Values&);
};

using enum Severity;

constexpr auto rules = std::to_array<Rule>({
    {error, "PBUF_POOL_BUFSIZE must be more than MEM_ALIGNMENT",
     [](Values& v) { return v["PBUF_POOL_BUFSIZE"] <= v["MEM_ALIGNMENT"]; }},
    {error, "TCP_WND must be at most 65535 without LWIP_WND_SCALE",
     [](Values& v) { return v.tcp() && !v.scaled() && v["TCP_WND"] > 65535; }},
    {error, "TCP_RCV_SCALE must be at most 14", [](Values& v) { return v.scaled() && v.scale() > 14; }},
    {error, "TCP_WND, shifted right by TCP_RCV_SCALE, must be from 1 to 65535",
     [](Values& v) {
         return v.scaled() &&
                (v["TCP_WND"] > std::int64_t{65535} << v.scale() || v["TCP_WND"] >> v.scale() == 0);
     }},
    {error, "TCP_SND_QUEUELEN must be from 2 to 65535",
     [](Values& v) { return v.tcp() && (v["TCP_SND_QUEUELEN"] < 2 || v["TCP_SND_QUEUELEN"] > 65535); }},
    {error, "TCP needs at least one MEMP_NUM_TCP_PCB",
     [](Values& v) { return v.pools() && v.tcp() && v["MEMP_NUM_TCP_PCB"] == 0; }},
    {error, "UDP needs at least one MEMP_NUM_UDP_PCB",
     [](Values& v) { return v.pools() && v.on("LWIP_UDP") && v["MEMP_NUM_UDP_PCB"] == 0; }},
    {error, "LWIP_RAW needs at least one MEMP_NUM_RAW_PCB",
     [](Values& v) { return v.pools() && v.on("LWIP_RAW") && v["MEMP_NUM_RAW_PCB"] == 0; }},
    {error, "ARP_QUEUEING needs at least one MEMP_NUM_ARP_QUEUE",
     [](Values& v) {
         return v.pools() && v.on("LWIP_ARP") && v.on("ARP_QUEUEING") && v["MEMP_NUM_ARP_QUEUE"] == 0;
     }},
    {error, "Netconn and sockets need at least one MEMP_NUM_TCPIP_MSG_API",
     [](Values& v) {
         return v.pools() && (v.on("LWIP_NETCONN") || v.on("LWIP_SOCKET")) &&
                v["MEMP_NUM_TCPIP_MSG_API"] == 0;
     }},
    {error, "MEMP_NUM_SYS_TIMEOUT must cover the timers of lwIP 2.2; with DHCP alone, 2.1 has one fewer",
     [](Values& v) {
         return v.pools() && v.on("LWIP_TIMERS") &&
                v["MEMP_NUM_SYS_TIMEOUT"] < v["LWIP_NUM_SYS_TIMEOUT_INTERNAL"];
     }},
    {error, "MEMP_NUM_REASSDATA must be at most IP_REASS_MAX_PBUFS",
     [](Values& v) {
         return v.pools() && v.on("IP_REASSEMBLY") && v["MEMP_NUM_REASSDATA"] > v["IP_REASS_MAX_PBUFS"];
     }},
    {error, "LWIP_TCP_SACK_OUT needs TCP_QUEUE_OOSEQ",
     [](Values& v) { return v.tcp() && v.on("LWIP_TCP_SACK_OUT") && !v.on("TCP_QUEUE_OOSEQ"); }},
    {error, "MEM_CUSTOM_ALLOCATOR needs MEM_CUSTOM_MALLOC, MEM_CUSTOM_CALLOC and MEM_CUSTOM_FREE",
     [](Values& v) {
         return v.on("MEM_CUSTOM_ALLOCATOR") && !v.on("MEM_LIBC_MALLOC") && !v.has_custom_functions();
     }},
    {error, "MEM_USE_POOLS needs MEMP_USE_CUSTOM_POOLS",
     [](Values& v) { return v.on("MEM_USE_POOLS") && !v.on("MEMP_USE_CUSTOM_POOLS"); }},
    {error, "MEM_USE_POOLS excludes MEM_LIBC_MALLOC, MEM_CUSTOM_ALLOCATOR and MEMP_MEM_MALLOC",
     [](Values& v) {
         return v.on("MEM_USE_POOLS") &&
                (v.on("MEM_LIBC_MALLOC") || v.on("MEM_CUSTOM_ALLOCATOR") || !v.pools());
     }},
    {error, "LWIP_NETIF_TX_SINGLE_PBUF needs a TCP_OVERSIZE above 0",
     [](Values& v) { return v.tcp() && v.on("LWIP_NETIF_TX_SINGLE_PBUF") && v["TCP_OVERSIZE"] == 0; }},

    {error, "MEMP_NUM_TCP_SEG must be at least TCP_SND_QUEUELEN",
     [](Values& v) { return v.sanity() && v.pools() && v["MEMP_NUM_TCP_SEG"] < v["TCP_SND_QUEUELEN"]; }},
    {error, "TCP_SND_BUF must be at least twice TCP_MSS",
     [](Values& v) { return v.sanity() && v["TCP_SND_BUF"] < 2 * v.mss(); }},
    {error, "TCP_SND_QUEUELEN must be at least 2 x (TCP_SND_BUF / TCP_MSS)",
     [](Values& v) { return v.sanity() && v["TCP_SND_QUEUELEN"] < 2 * (v["TCP_SND_BUF"] / v.mss()); }},
    {error, "TCP_SNDLOWAT must be less than TCP_SND_BUF",
     [](Values& v) { return v.sanity() && v["TCP_SNDLOWAT"] >= v["TCP_SND_BUF"]; }},
    {error, "TCP_MSS must be at most 16382", [](Values& v) { return v.sanity() && v.mss() > 16382; }},
    {error, "TCP_SNDLOWAT must be less than 65535 - 4 x TCP_MSS",
     [](Values& v) { return v.sanity() && v["TCP_SNDLOWAT"] >= 65535 - 4 * v.mss(); }},
    {error, "TCP_SNDQUEUELOWAT must be less than TCP_SND_QUEUELEN",
     [](Values& v) { return v.sanity() && v["TCP_SNDQUEUELOWAT"] >= v["TCP_SND_QUEUELEN"]; }},
    {error, "PBUF_POOL_BUFSIZE must leave room for data after the headers",
     [](Values& v) { return v.sanity() && v.receives_into_pool() && v.buffer_payload() <= 0; }},
    {error, "TCP_WND must fit in PBUF_POOL_SIZE x (PBUF_POOL_BUFSIZE - headers)",
     [](Values& v) { return v.sanity() && v.receives_into_pool() && v["TCP_WND"] > v.pool_payload(); }},
    {error, "TCP_WND must be at least TCP_MSS",
     [](Values& v) { return v.sanity() && v["TCP_WND"] < v.mss(); }},

    {warning, "MEM_ALIGNMENT is no power of two, yet lwIP rounds with a bit mask",
     [](Values& v) { return !detail::is_power_of_two(static_cast<std::size_t>(v["MEM_ALIGNMENT"])); }},
    {warning,
     "MEM_SIZE cannot hold one full TCP_SND_BUF with its headers, so copying writes fail while tcp_sndbuf() "
     "shows room",
     [](Values& v) {
         return v.tcp() && v.heap() &&
                v["MEM_SIZE"] < v["TCP_SND_BUF"] + (v["TCP_SND_BUF"] + v.mss() - 1) / v.mss() * 80;
     }},
    {warning,
     "MEMP_NUM_TCP_SEG is sized for a single connection: one full send queue leaves too few for a second",
     [](Values& v) {
         return v.tcp() && v.pools() && v["MEMP_NUM_TCP_PCB"] > 1 &&
                v["MEMP_NUM_TCP_SEG"] < 2 * v["TCP_SND_QUEUELEN"];
     }},
    {warning,
     "PBUF_POOL_SIZE is sized for a single connection: two unread windows empty it, and then no frame is "
     "received",
     [](Values& v) {
         return v.tcp() && v.receives_into_pool() && v["MEMP_NUM_TCP_PCB"] > 1 &&
                2 * v["TCP_WND"] > v.pool_payload();
     }},
    {warning,
     "Reassembly can take the whole pool: keep PBUF_POOL_SIZE above IP_REASS_MAX_PBUFS, or twice that with "
     "both IP versions",
     [](Values& v) {
         const std::int64_t versions =
             (v.on("IP_REASSEMBLY") ? 1 : 0) + (v.on("LWIP_IPV6") && v.on("LWIP_IPV6_REASS") ? 1 : 0);
         return v.receives_into_pool() && v["PBUF_POOL_SIZE"] <= versions * v["IP_REASS_MAX_PBUFS"];
     }},

    {note,
     "MEM_SIZE limits nothing: MEM_LIBC_MALLOC, MEM_CUSTOM_ALLOCATOR or MEM_USE_POOLS replaces lwIP's heap",
     [](Values& v) { return !v.heap(); }},
    {note,
     "PBUF_POOL_SIZE and the MEMP_NUM_ pool counts limit nothing: MEMP_MEM_MALLOC takes every pool element "
     "from the heap",
     [](Values& v) { return !v.pools(); }},
});

}  // namespace

std::size_t header_allowance(const Options& options) {
    std::int64_t total = options["PBUF_LINK_ENCAPSULATION_HLEN"].value.value_or(0) +
                         options["PBUF_LINK_HLEN"].value.value_or(14);
    total += options["PBUF_IP_HLEN"].value.value_or(20) + options["PBUF_TRANSPORT_HLEN"].value.value_or(20);
    return static_cast<std::size_t>(total);
}

std::vector<Problem> check_rules(const Options& options) {
    std::vector<Problem> problems;
    for (const char* name :
         {"MEM_SIZE", "MEM_ALIGNMENT", "PBUF_POOL_SIZE", "PBUF_POOL_BUFSIZE", "TCP_MSS", "TCP_WND",
          "TCP_SND_BUF", "TCP_SND_QUEUELEN", "MEMP_NUM_TCP_SEG", "MEMP_NUM_TCP_PCB"}) {
        if (!options[name].has_cast || options[name].origin == "default") continue;
        problems.push_back(
            {error, fmt::format("{} must have no cast or sizeof, as lwIP tests it with #if.", name)});
    }
    for (const Rule& rule : rules) {
        Values values(options);
        if (rule.is_broken(values) && values.complete()) {
            problems.push_back({rule.severity, fmt::format("{}{}.", rule.message, values.used())});
        }
    }
    return problems;
}

}  // namespace pbufkit::app::lwip
