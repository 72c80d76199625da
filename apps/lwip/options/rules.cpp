#include "lwip/options/rules.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "lwip/options/rule.hpp"

namespace pbufkit::app::lwip {
namespace {

/// A cast breaks an `#if` even where the result would not depend on it. Only a skipped `#if` is safe.
std::vector<std::string_view> tested_with_if(const Options& options) {
    std::vector<std::string_view> names{"TCP_WND",
                                        "TCP_SND_QUEUELEN",
                                        "TCP_MAXRTX",
                                        "TCP_SYNMAXRTX",
                                        "TCP_OVERSIZE",
                                        "TCP_DEFAULT_LISTEN_BACKLOG",
                                        "LWIP_TCP_MAX_SACK_NUM",
                                        "PBUF_POOL_BUFSIZE",
                                        "MEM_ALIGNMENT"};
    const auto add_if = [&](bool condition, std::initializer_list<std::string_view> more) {
        if (condition) names.insert(names.end(), more);
    };
    add_if(options.has_own_heap(), {"MEM_SIZE"});
    add_if(options.is_on("LWIP_WND_SCALE"), {"TCP_RCV_SCALE"});
    add_if(options.has_own_pools(), {"MEMP_NUM_ARP_QUEUE", "MEMP_NUM_RAW_PCB", "MEMP_NUM_UDP_PCB",
                                     "MEMP_NUM_TCP_PCB", "MEMP_NUM_IGMP_GROUP", "MEMP_NUM_TCPIP_MSG_API",
                                     "MEMP_NUM_SYS_TIMEOUT", "MEMP_NUM_REASSDATA", "IP_REASS_MAX_PBUFS"});
    add_if(options.is_on("LWIP_TCP") && !options.is_on("LWIP_DISABLE_TCP_SANITY_CHECKS"),
           {"TCP_MSS", "TCP_SND_BUF", "TCP_SNDLOWAT", "TCP_SNDQUEUELOWAT", "PBUF_POOL_SIZE",
            "MEMP_NUM_TCP_SEG"});
    return names;
}

/// A default has a cast only through an option of the user's, which is named instead where it is tested too.
void check_casts(const Options& options, std::vector<Problem>& problems) {
    std::vector<std::string_view> names = tested_with_if(options);
    std::erase_if(names, [&](std::string_view name) { return !options[name].has_cast; });
    const auto is_default = [&](std::string_view name) { return options[name].origin == "default"; };
    if (!std::all_of(names.begin(), names.end(), is_default)) std::erase_if(names, is_default);
    for (const std::string_view name : names) {
        problems.push_back({Severity::error,
                            fmt::format("{} must have no cast or sizeof, as lwIP tests it with #if.", name)});
    }
}

void check_old_names(const Options& options, std::vector<Problem>& problems) {
    for (const char* name : {"MEMP_NUM_TCPIP_MSG", "TCP_REXMIT_DEBUG", "RAW_STATS", "ETHARP_QUEUE_FIRST",
                             "ETHARP_ALWAYS_INSERT"}) {
        if (options.defined.contains(name)) {
            problems.push_back({Severity::error, fmt::format("{} is no longer an option. Remove it.", name)});
        }
    }
}

void check(const Options& options, Severity severity, std::span<const Rule> rules,
           std::vector<Problem>& problems) {
    for (const Rule& rule : rules) {
        Values values(options);
        if (!rule.is_broken(values) || !values.complete()) continue;
        const std::string used =
            values.used().empty() ? "" : fmt::format(" ({})", fmt::join(values.used(), "; "));
        const bool may_be_mended = severity == Severity::warning && values.is_doubtful();
        problems.push_back({may_be_mended ? Severity::note : severity,
                            fmt::format("{}{}.{}", rule.message, used,
                                        may_be_mended ? " What could not be read may mend that." : "")});
    }
}

}  // namespace

std::int64_t Values::operator[](std::string_view name) {
    const Option& option = options_[name];
    complete_ = complete_ && option.value;
    is_doubtful_ |= option.may_be_in_missing_header;
    mention(fmt::format("{} is {}", name, option.value.value_or(0)));
    return option.value.value_or(1);
}

void Values::mention(const std::string& fact) {
    if (std::find(used_.begin(), used_.end(), fact) == used_.end()) used_.push_back(fact);
}

std::int64_t Values::buffer_payload() {
    return (*this)["PBUF_POOL_BUFSIZE"] - static_cast<std::int64_t>(header_allowance(options_));
}

std::size_t header_allowance(const Options& options) {
    std::int64_t total = options["PBUF_LINK_ENCAPSULATION_HLEN"].value.value_or(0) +
                         options["PBUF_LINK_HLEN"].value.value_or(14);
    total += options["PBUF_IP_HLEN"].value.value_or(20) + options["PBUF_TRANSPORT_HLEN"].value.value_or(20);
    return static_cast<std::size_t>(total);
}

std::size_t reassembly_queues(const Options& options) {
    return (options.is_on("IP_REASSEMBLY") ? 1U : 0U) +
           (options.is_on("LWIP_IPV6") && options.is_on("LWIP_IPV6_REASS") ? 1U : 0U);
}

std::vector<Problem> check_rules(const Options& options) {
    std::vector<Problem> problems;
    check_casts(options, problems);
    check_old_names(options, problems);
    check(options, Severity::error, compile_time_rules(), problems);
    check(options, Severity::warning, warning_rules(), problems);
    check(options, Severity::note, note_rules(), problems);
    return problems;
}

}  // namespace pbufkit::app::lwip
