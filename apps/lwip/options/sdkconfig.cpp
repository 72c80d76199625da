#include "options/sdkconfig.hpp"

#include <fmt/format.h>

#include <boost/algorithm/string/replace.hpp>
#include <filesystem>

#include "support/text.hpp"

namespace pbufkit::app::lwip {
namespace {

struct EspSetting {
    std::string_view name;
    std::string_view option;  ///< Empty for a driver's.
    std::size_t usual = 0;    ///< ESP-IDF's default.
    std::size_t most = 0;     ///< What every release accepts, without window scaling. 1 for a switch.
};

constexpr auto esp_settings = std::to_array<EspSetting>({
    {"CONFIG_LWIP_MAX_SOCKETS", memp::netconn.option, 10, 16},
    {"CONFIG_LWIP_MAX_ACTIVE_TCP", memp::tcp_pcb.option, 16, 1024},
    {"CONFIG_LWIP_MAX_LISTENING_TCP", memp::tcp_pcb_listen.option, 16, 1024},
    {"CONFIG_LWIP_MAX_UDP_PCBS", memp::udp_pcb.option, 16, 1024},
    {"CONFIG_LWIP_MAX_RAW_PCBS", memp::raw_pcb.option, 16, 1024},
    {"CONFIG_LWIP_TCP_MSS", "TCP_MSS", 1440, 1460},
    {"CONFIG_LWIP_TCP_WND_DEFAULT", "TCP_WND", 5760, 65535},
    {"CONFIG_LWIP_TCP_SND_BUF_DEFAULT", "TCP_SND_BUF", 5760, 65535},
    {"CONFIG_LWIP_TCP_MSL", "TCP_MSL", 60000, SIZE_MAX},
    {"CONFIG_LWIP_TCPIP_RECVMBOX_SIZE", "TCPIP_MBOX_SIZE", 32, 64},
    {"CONFIG_LWIP_TCP_RECVMBOX_SIZE", "DEFAULT_TCP_RECVMBOX_SIZE", 6, 64},
    {"CONFIG_LWIP_UDP_RECVMBOX_SIZE", "DEFAULT_UDP_RECVMBOX_SIZE", 6, 64},
    {"CONFIG_LWIP_TCP_ACCEPTMBOX_SIZE", "DEFAULT_ACCEPTMBOX_SIZE", 6, 64},
    {"CONFIG_LWIP_IP_REASS_MAX_PBUFS", "IP_REASS_MAX_PBUFS", 10, 100},
    {"CONFIG_LWIP_TCP_RCV_SCALE", "TCP_RCV_SCALE", 0, 14},
    {"CONFIG_LWIP_WND_SCALE", "LWIP_WND_SCALE", 0, 1},
    {"CONFIG_LWIP_TCP_QUEUE_OOSEQ", "TCP_QUEUE_OOSEQ", 1, 1},
    {"CONFIG_LWIP_TCP_SACK_OUT", "LWIP_TCP_SACK_OUT", 0, 1},
    {"CONFIG_LWIP_IPV6", "LWIP_IPV6", 1, 1},
    {"CONFIG_LWIP_IP4_REASSEMBLY", "IP_REASSEMBLY", 0, 1},
    {"CONFIG_LWIP_IP6_REASSEMBLY", "LWIP_IPV6_REASS", 0, 1},
    {"CONFIG_LWIP_TCPIP_CORE_LOCKING", "LWIP_TCPIP_CORE_LOCKING", 0, 1},
    {"CONFIG_LWIP_TCPIP_CORE_LOCKING_INPUT", "LWIP_TCPIP_CORE_LOCKING_INPUT", 0, 1},
    {"CONFIG_ESP_WIFI_STATIC_RX_BUFFER_NUM", ""},
    {"CONFIG_ESP_WIFI_DYNAMIC_RX_BUFFER_NUM", ""},
    {"CONFIG_ESP_WIFI_STATIC_TX_BUFFER_NUM", ""},
    {"CONFIG_ESP_WIFI_DYNAMIC_TX_BUFFER_NUM", ""},
    {"CONFIG_ETH_DMA_RX_BUFFER_NUM", ""},
    {"CONFIG_ETH_DMA_TX_BUFFER_NUM", ""},
});

/// What the port decides by itself.
constexpr auto esp_fixed =
    std::to_array<std::pair<std::string_view, int>>({{"ESP_LWIP", 1},
                                                     {"MEM_LIBC_MALLOC", 1},
                                                     {"MEMP_MEM_MALLOC", 1},
                                                     {"MEM_ALIGNMENT", 4},
                                                     {"ARP_QUEUEING", 1},
                                                     {"IP_REASS_MAXAGE", 3},
                                                     {"LWIP_RAW", 1},
                                                     {"LWIP_DHCP", 1},
                                                     {"LWIP_IGMP", 1},
                                                     {"LWIP_DNS", 1},
                                                     {"TCP_LISTEN_BACKLOG", 1},
                                                     {"LWIP_TCP_KEEPALIVE", 1},
                                                     {"LWIP_NETIF_TX_SINGLE_PBUF", 1},
                                                     {"LWIP_NETCONN_FULLDUPLEX", 1},
                                                     {"LWIP_NETCONN_SEM_PER_THREAD", 1}});

struct Assignment {
    std::string value;
    std::string origin;
};
using Assignments = std::map<std::string, Assignment, std::less<>>;

/// From "NAME=1", "# NAME is not set" or "#define NAME 1". A later one counts.
void add_assignment(std::string_view line, const std::string& origin, Assignments& assignments) {
    std::vector<std::string_view> words = split(line, " \t\r=\"");
    if (words.size() == 5 && words[0] == "#" && words[4] == "set") words = {words[1], "n"};
    if (words.size() > 2 && words[0] == "#define") words.erase(words.begin());
    if (words.size() < 2 || words[0].starts_with('#')) return;
    assignments[std::string(words[0])] = {
        std::string(words[1] == "y" ? "1" : (words[1] == "n" ? "0" : words[1])), origin};
}

Assignments assignments_in(std::string_view text, const std::string& file) {
    Assignments assignments;
    for (std::size_t at = 0, line = 1; at < text.size(); ++line) {
        const std::size_t end = std::min(text.find_first_of("\r\n", at), text.size());
        add_assignment(text.substr(at, end - at), fmt::format("{}:{}", file, line), assignments);
        at = end + (text.substr(end).starts_with("\r\n") ? 2 : 1);
    }
    return assignments;
}

/// Older releases have CONFIG_TCP_MSS and CONFIG_ESP32_WIFI_..., and newer ones still read those.
const Assignment* find_assignment(const Assignments& assignments, std::string_view name) {
    std::string older = boost::replace_first_copy(std::string(name), "_LWIP_", "_");
    boost::replace_first(older, "_ESP_", "_ESP32_");
    auto found = assignments.find(name);
    if (found == assignments.end()) found = assignments.find(older);
    return found == assignments.end() ? nullptr : &found->second;
}

std::size_t number_in(const Assignment& assignment, std::string_view name) {
    const std::optional<std::uint64_t> number = try_parse(assignment.value, Unit::count);
    if (number && *number <= UINT32_MAX) return *number;
    throw Failure(fmt::format("{} ({}) is '{:.40}'", name, assignment.origin, assignment.value),
                  "Write a plain number, or y or n for a switch");
}

bool sets_an_option(const Assignments& assignments) {
    return std::ranges::any_of(esp_settings, [&](const EspSetting& setting) {
        return !setting.option.empty() && find_assignment(assignments, setting.name) != nullptr;
    });
}

void rename_options(std::string& text) {
    constexpr std::string_view letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
    for (std::size_t at = text.find_first_of(letters); at != std::string::npos;
         at = text.find_first_of(letters, at)) {
        const std::string word = text.substr(at, text.find_first_not_of(letters, at) - at);
        const std::string_view name = setting_for(word).empty() ? word : setting_for(word);
        text.replace(at, word.size(), name);
        at += name.size();
    }
    boost::replace_all(text, "lwipopts.h", "sdkconfig");
}

void rewrite_lines_to_paste(Section& section) {
    for (const std::string& line : std::exchange(section.verbatim, {})) {
        const std::vector<std::string_view> words = split(line, " ");
        const auto setting = std::ranges::find(esp_settings, words.at(1), &EspSetting::option);
        if (setting == esp_settings.end()) {
            section.verbatim.push_back(
                fmt::format("# {} should be {}, but has no setting.", words[1], words.at(2)));
            continue;
        }
        if (try_parse(words.at(2), Unit::count) > setting->most) {
            section.verbatim.push_back(fmt::format(
                "# Your release may allow only {}, and then ignores the next line. See menuconfig.",
                setting->most));
        }
        section.verbatim.push_back(fmt::format("{}={}", setting->name, words[2]));
    }
}

}  // namespace

bool is_sdkconfig(std::string_view text) {
    bool is_esp_idf = false;
    for (const std::string_view line : split(text, "\r\n")) {
        const std::vector<std::string_view> words = split(line, " \t\r=");
        if (words.empty()) continue;
        const bool defines = words.size() > 1 && words[0] == "#define";
        const std::string_view name = words[defines ? 1 : 0];
        // Other SDKs use Kconfig too, and give lwIP a heap and pools of its own.
        if ((defines && !name.starts_with("CONFIG_")) || name == "CONFIG_LWIP_MEM_SIZE" ||
            name == "CONFIG_LWIP_PBUF_POOL_SIZE" || name.starts_with("CONFIG_LWIP_MEMP_NUM_TCP")) {
            return false;
        }
        for (const char* prefix : {"CONFIG_LWIP_", "CONFIG_IDF_", "CONFIG_ESP"})
            is_esp_idf |= name.starts_with(prefix);
    }
    return is_esp_idf;
}

Options read_sdkconfig(const OptionsFile& file) {
    const std::string text = file.text.value_or("");
    Assignments assignments = assignments_in(text, std::filesystem::path(file.path).filename());
    for (const std::string& definition : file.definitions) add_assignment(definition, "-D", assignments);
    // A header says nothing of a switch that is off.
    const bool is_header = has_directives(text);
    std::string header;
    for (const auto& [option, value] : esp_fixed) header += fmt::format("#define {} {}\n", option, value);
    std::vector<Option> shown;
    for (const EspSetting& setting : esp_settings) {
        const Assignment* given = find_assignment(assignments, setting.name);
        if (given == nullptr && setting.option.empty()) continue;
        const std::size_t usual = is_header && setting.most == 1 ? 0 : setting.usual;
        const std::size_t value = given == nullptr ? usual : number_in(*given, setting.name);
        shown.push_back({std::string(setting.option.empty() ? setting.name : setting.option),
                         value,
                         given == nullptr ? "ESP-IDF's default" : given->origin,
                         true,
                         value != 0 || given != nullptr,
                         {}});
        header += fmt::format("#define {} {}\n", shown.back().name, value);
    }
    Options options = read_header_options(
        {.path = file.path, .knows_all_macros = true, .text = header, .is_made_up = true});
    std::erase_if(options.all, [&](const Option& each) {
        return std::ranges::count(shown, each.name, &Option::name) != 0;
    });
    for (Option& option : options.all) {
        option.is_shown = false;
        if (option.origin != "default") option.origin = "ESP-IDF";
    }
    options.all.insert(options.all.begin(), shown.begin(), shown.end());
    options.has_only_defaults = !sets_an_option(assignments);
    if (options.has_only_defaults) {
        options.doubts.push_back(
            {Severity::unknown,
             file.path + " sets none of lwIP's memory options, so their values are ESP-IDF's "
                         "defaults. Give the sdkconfig that the build wrote, which has them all."});
    }
    return options;
}

std::string_view setting_for(std::string_view option) {
    const auto found = std::ranges::find(esp_settings, option, &EspSetting::option);
    return found == esp_settings.end() ? "" : found->name;
}

Page in_sdkconfig_terms(Page page) {
    rename_options(page.headline);
    std::ranges::for_each(page.explanation, rename_options);
    for (Section& section : page.sections) {
        rename_options(section.title);
        std::ranges::for_each(section.lines, rename_options);
        for (Row& row : section.table.rows) std::ranges::for_each(row, rename_options);
        if (!section.verbatim.empty() && section.verbatim.front().starts_with("#define "))
            rewrite_lines_to_paste(section);
    }
    return page;
}

}  // namespace pbufkit::app::lwip
