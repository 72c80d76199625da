// The effective values of an lwipopts.h.
#pragma once

#include <algorithm>

#include "analysis/lwip_pools.hpp"
#include "options/preprocessor.hpp"
#include "support/units.hpp"

namespace pbufkit::app::lwip {

struct Option {
    std::string name;
    std::optional<std::int64_t> value;
    std::string origin;
    bool certain = true;
    bool is_shown = false;                  ///< It is a main option, or the user set it.
    std::string remedy;                     ///< If it has no value.
    bool breaks_if = false;                 ///< It has a cast or is no expression, so `#if` cannot test it.
    bool may_be_in_missing_header = false;  ///< One cause of not being `certain`.
    bool may_differ_in_build = false;  ///< For that cause, or as a condition on the way to it is not settled.
};

enum class Severity : std::uint8_t {
    error,    ///< lwIP does not compile.
    warning,  ///< It fails as soon as what the options allow is used.
    unknown,  ///< Something could not be read, or a rule may be broken.
    note,     ///< It might fail, or is merely worth knowing.
};

std::string_view name(Severity severity);

struct Problem {
    Severity severity = Severity::error;
    std::string message;
};

/// The heap or a pool in a firmware's memory.
struct Region {
    std::string name;
    std::uint64_t begin = 0;
    std::uint64_t size = 0;
    std::size_t own_element = 0;  ///< The size of an element, if the firmware itself declares the pool.

    [[nodiscard]] std::uint64_t end() const { return begin + size; }
};

/// LWIP_RAM_HEAP_POINTER is an address, or the name of an array.
struct HeapPointer {
    std::optional<std::uint64_t> address{};
    std::string name{};
};

struct Options {
    std::string source;
    std::vector<Option> all;
    std::vector<Problem> doubts;  ///< What could not be read or resolved.
    std::vector<std::string> included_files;
    Names defined;                   ///< Every macro of the user's, option or not.
    Names unsettled;                 ///< Macros, defined or not, that the build may treat otherwise.
    bool has_unread_header = false;  ///< Which may define any macro.
    bool has_only_defaults = false;  ///< No option was read, so the values are no evidence.
    std::optional<Release> release;
    /// Set for a firmware that was linked: the messages of the rules that its lwIP evidently lacks.
    std::optional<Names> waived_rules;
    HeapPointer heap_pointer;
    std::vector<Region> regions;  ///< Known only from a firmware.

    /// Null if it is not among them.
    [[nodiscard]] const Option* find(std::string_view name) const;
    [[nodiscard]] const Option& operator[](std::string_view name) const;
    /// Throws a `Failure` that names the remedy if there is no value.
    [[nodiscard]] std::size_t require(std::string_view name) const;
    /// A switch with no value counts as off.
    [[nodiscard]] bool is_on(std::string_view name) const { return (*this)[name].value.value_or(0) != 0; }
    /// For arithmetic that can bear a guess: an option with no value counts as 0.
    [[nodiscard]] std::size_t count(std::string_view name) const {
        return static_cast<std::size_t>((*this)[name].value.value_or(0));
    }
    void set(std::string_view name, std::size_t value, std::string_view origin);

    [[nodiscard]] bool is_esp_idf() const { return defined.contains("ESP_LWIP"); }
    /// Whether `MEM_SIZE` limits anything.
    [[nodiscard]] bool has_own_heap() const {
        return !is_on("MEM_LIBC_MALLOC") && !is_on("MEM_CUSTOM_ALLOCATOR") && !is_on("MEM_USE_POOLS");
    }
    /// Whether the pool counts do.
    [[nodiscard]] bool has_own_pools() const { return !is_on("MEMP_MEM_MALLOC"); }
    /// Whether frames are posted to the tcpip thread.
    [[nodiscard]] bool has_input_mailbox() const {
        return !is_on("NO_SYS") && !is_on("LWIP_TCPIP_CORE_LOCKING_INPUT");
    }
    /// Whether applications may run in threads of their own, and receive through mailboxes.
    [[nodiscard]] bool has_netconns() const {
        return !is_on("NO_SYS") && (is_on("LWIP_NETCONN") || is_on("LWIP_SOCKET"));
    }
};

/// From an lwipopts.h, or from ESP-IDF's sdkconfig.
Options read_options(OptionsFile file);
/// `file` must have its text.
Options read_header_options(const OptionsFile& file);

/// A list that is cut short after a few names.
std::string first_few(const std::vector<std::string>& names);

/// Each option that has a flag, and that flag's name.
inline constexpr std::array<std::pair<std::string_view, std::string_view>, 11> option_flags{{
    {memp::heap.option, memp::heap.flag},
    {"MEM_ALIGNMENT", "align"},
    {memp::pbuf_pool.option, memp::pbuf_pool.flag},
    {"PBUF_POOL_BUFSIZE", "pool-bufsize"},
    {memp::tcp_pcb.option, memp::tcp_pcb.flag},
    {memp::tcp_seg.option, memp::tcp_seg.flag},
    {"TCP_MSS", "mss"},
    {"TCP_WND", "tcp-window"},
    {"TCP_SND_BUF", "tcp-send-buffer"},
    {memp::reassdata.option, memp::reassdata.flag},
    {"IP_REASS_MAX_PBUFS", "reassembly-buffers"},
}};

}  // namespace pbufkit::app::lwip
