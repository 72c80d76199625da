// The effective values of an lwipopts.h.
#pragma once

#include "lwip/options/preprocessor.hpp"
#include "sim/settings.hpp"

namespace pbufkit::app::lwip {

struct Option {
    std::string name;
    std::optional<std::int64_t> value;
    std::string origin;
    bool certain = true;
    bool is_shown = false;  ///< It is a main option, or the user set it.
    std::string remedy;     ///< If it has no value.
    bool has_cast = false;
};

enum class Severity : std::uint8_t { error, warning, unknown, note };

std::string_view name(Severity severity);

struct Problem {
    Severity severity = Severity::error;
    std::string message;
};

struct Options {
    std::string source;
    std::vector<Option> all;
    std::vector<Problem> doubts;  ///< What could not be read or resolved.
    std::vector<std::string> included_files;
    bool has_custom_functions = false;

    [[nodiscard]] const Option& operator[](std::string_view name) const;
    /// Throws a `Failure` that names the remedy if there is no value.
    [[nodiscard]] std::size_t require(std::string_view name) const;
    /// A switch with no value counts as off.
    [[nodiscard]] bool is_on(std::string_view name) const { return (*this)[name].value.value_or(0) != 0; }
    void set(std::string_view name, std::size_t value, std::string_view origin);

    /// Whether `MEM_SIZE` limits anything.
    [[nodiscard]] bool has_own_heap() const {
        return !is_on("MEM_LIBC_MALLOC") && !is_on("MEM_CUSTOM_ALLOCATOR") && !is_on("MEM_USE_POOLS");
    }
    /// Whether the pool counts do.
    [[nodiscard]] bool has_own_pools() const { return !is_on("MEMP_MEM_MALLOC"); }
};

Options read_options(const OptionsFile& file);

/// Each option that has a flag, and that flag's name.
inline constexpr std::array<std::pair<std::string_view, std::string_view>, 11> option_flags{{
    {"MEM_SIZE", "heap-size"},
    {"MEM_ALIGNMENT", "align"},
    {"PBUF_POOL_SIZE", "pool-size"},
    {"PBUF_POOL_BUFSIZE", "pool-bufsize"},
    {"MEMP_NUM_TCP_PCB", "tcp-connections"},
    {"MEMP_NUM_TCP_SEG", "tcp-segments"},
    {"TCP_MSS", "mss"},
    {"TCP_WND", "tcp-window"},
    {"TCP_SND_BUF", "tcp-send-buffer"},
    {"MEMP_NUM_REASSDATA", "reassembly-datagrams"},
    {"IP_REASS_MAX_PBUFS", "reassembly-buffers"},
}};

/// Makes `settings` as like that lwIP as they can be. Gives warnings where they differ, or rest on doubt.
std::vector<std::string> apply_options(const Options& options, Settings& settings);

}  // namespace pbufkit::app::lwip
