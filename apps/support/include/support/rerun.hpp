#pragma once

#include <map>
#include <string>

namespace pbufkit::app {

/// A setting is known by its flag without the dashes, or by its name in lwipopts.h.
inline bool is_lwip_option(std::string_view setting) { return setting.find('_') != std::string_view::npos; }
/// "--pool-size" or "MEM_SIZE".
std::string spell(std::string_view setting);
/// "--pool-size 8" or "--set MEM_SIZE=4000".
std::string spell(std::string_view setting, const std::string& value);

/// What the user ran, for suggesting what to run next.
struct Rerun {
    std::string input{};  ///< Already quoted for a shell. Empty if the run cannot be repeated.
    std::map<std::string, std::string> settings{};
    std::string preprocessor_flags{};  ///< Quoted, each after a space.
    std::string app_arguments{};       ///< Likewise.
    std::string echo_tail{};           ///< Likewise: the interface of `echo`, or its command.

    /// `changes` replace settings of the same name; an empty value takes one away.
    [[nodiscard]] std::string command(std::string_view verb,
                                      const std::map<std::string, std::string>& changes = {}) const;
};

}  // namespace pbufkit::app
