#include "rig/source_lines.hpp"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <fcntl.h>

#include <filesystem>
#include <set>

namespace pbufkit::app {
namespace {

bool is_one_of(std::string_view word, std::string_view list) {
    return (' ' + std::string(list) + ' ').find(' ' + std::string(word) + ' ') != std::string::npos;
}

bool is_of_the_port(const std::filesystem::path& file) {
    const std::string& path = file.native();
    return file.filename().native().starts_with("pbufkit_") || path.starts_with("/usr/include/") ||
           path.find("boards/lwip/") != std::string::npos || path.find("/libsanitizer/") != std::string::npos;
}

/// Its applications, such as httpd, count as the user's. Projects copy these files to any folder.
bool is_of_lwip(const std::filesystem::path& file) {
    return is_one_of(file.filename().native(),
                     "altcp.c altcp_alloc.c altcp_tcp.c api_lib.c api_msg.c acd.c autoip.c def.c dhcp.c "
                     "dhcp6.c dns.c etharp.c ethernet.c "
                     "ethip6.c icmp.c icmp6.c igmp.c inet_chksum.c ip.c ip4.c ip4_frag.c ip6.c ip6_frag.c "
                     "mld6.c nd6.c netbuf.c "
                     "netdb.c netif.c netifapi.c pbuf.c raw.c sockets.c sys.c tcp.c tcp_in.c tcp_out.c "
                     "tcpip.c timeouts.c udp.c");
}

bool only_passes_requests_on(std::string_view function) {
    return function.empty() || function.starts_with("pbuf_") || function.starts_with("__");
}

/// Clang writes no table of address ranges, so the units are asked one by one.
bool find_unit(Dwarf* dwarf, std::uint64_t address, Dwarf_Die& unit) {
    for (Dwarf_CU* each = nullptr;
         dwarf_get_units(dwarf, each, &each, nullptr, nullptr, &unit, nullptr) == 0;) {
        if (dwarf_haspc(&unit, address) == 1) return true;
    }
    return false;
}

Dwarf_Word number_in(Dwarf_Die& entry, unsigned name) {
    Dwarf_Attribute attribute;
    Dwarf_Word number = 0;
    dwarf_formudata(dwarf_attr(&entry, name, &attribute), &number);
    return number;
}

Origin line_at(Dwarf_Die& unit, std::uint64_t address) {
    Dwarf_Line* line = dwarf_getsrc_die(&unit, address);
    int number = 0;
    return dwarf_lineno(line, &number) == 0
               ? Origin{dwarf_linesrc(line, nullptr, nullptr), static_cast<unsigned>(number)}
               : Origin{};
}

Origin caller_of(Dwarf_Die& unit, Dwarf_Die& inlined) {
    Dwarf_Files* files = nullptr;
    if (dwarf_getsrcfiles(&unit, &files, nullptr) != 0) return {};
    return {dwarf_filesrc(files, number_in(inlined, DW_AT_call_file), nullptr, nullptr),
            detail::u32(number_in(inlined, DW_AT_call_line))};
}

/// Outermost first.
std::vector<Dwarf_Die> functions_around(Dwarf_Die& unit, std::uint64_t address) {
    std::vector<Dwarf_Die> functions;
    Dwarf_Die entry;
    for (int is_past_end = dwarf_child(&unit, &entry); is_past_end == 0;) {
        const bool has_address = dwarf_haspc(&entry, address) == 1;
        if (has_address && dwarf_tag(&entry) != DW_TAG_lexical_block) functions.push_back(entry);
        is_past_end = has_address ? dwarf_child(&entry, &entry) : dwarf_siblingof(&entry, &entry);
    }
    return functions;
}

}  // namespace

const char* lasting_copy(std::string_view text) {
    static std::mutex mutex;
    static std::set<std::string, std::less<>> texts;
    const std::lock_guard lock(mutex);
    const auto known = texts.find(text);
    return (known != texts.end() ? known : texts.emplace(text).first)->c_str();
}

SourceLines& SourceLines::of(const std::string& path) {
    static std::mutex mutex;
    static std::map<std::string, SourceLines> programs;
    const std::lock_guard lock(mutex);
    return programs.try_emplace(path, path).first->second;
}

SourceLines::SourceLines(const std::string& path)
    : file_(open(path.c_str(), O_RDONLY | O_CLOEXEC)),
      dwarf_(dwarf_begin(file_.get(), DWARF_C_READ), dwarf_end) {}

const std::vector<SourceLines::Place>& SourceLines::places_at(std::uint64_t address) {
    const auto [entry, is_new] = known_.try_emplace(address);
    std::vector<Place>& places = entry->second;
    Dwarf_Die unit;
    if (!is_new || !dwarf_ || !find_unit(dwarf_.get(), address, unit)) return places;
    std::vector<Dwarf_Die> functions = functions_around(unit, address);
    places.push_back({.line = line_at(unit, address)});
    for (; !functions.empty(); functions.pop_back()) {
        if (const char* name = dwarf_diename(&functions.back())) places.back().function = name;
        if (functions.size() > 1) places.push_back({.line = caller_of(unit, functions.back())});
    }
    return places;
}

Origin SourceLines::site_of(const protocol::Trace& trace, std::string_view library_functions) {
    const std::lock_guard lock(mutex_);
    Origin in_lwip{};
    const auto pass = [&](std::string_view function) {
        if (in_lwip.file == nullptr && !only_passes_requests_on(function))
            in_lwip.file = lasting_copy(function);
    };
    for (const std::uint64_t address : trace.addresses) {
        const std::string_view function = library_functions.substr(0, library_functions.find('\n'));
        library_functions.remove_prefix(std::min(function.size() + 1, library_functions.size()));
        pass(function);
        if (address == 0) continue;
        for (const Place& place : places_at(address)) {
            if (place.line.file == nullptr || is_of_the_port(place.line.file)) continue;
            if (!is_of_lwip(place.line.file)) return place.line;
            pass(place.function);
        }
    }
    return in_lwip;
}

}  // namespace pbufkit::app
