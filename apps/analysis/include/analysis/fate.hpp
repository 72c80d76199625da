#pragma once

#include <string>

#include "pbufkit/stack/verdict.hpp"

namespace pbufkit::app {

enum class Skip : std::uint8_t { from_device, other_station, filtered, lost_on_wire, board_down, link_type };

inline const char* name(Skip skip) {
    constexpr std::array names{"from_device",  "other_station", "filtered",
                               "lost_on_wire", "board_down",    "link_type"};
    return names[static_cast<std::size_t>(skip)];
}

inline bool is_shortage(Verdict verdict) {
    return verdict == Verdict::no_buffer || verdict == Verdict::no_memory;
}

/// What became of a record: the stack's verdict, or the reason why it was skipped.
struct Fate {
    static constexpr std::size_t count =
        detail::verdict_count + static_cast<std::size_t>(Skip::link_type) + 1;

    static Fate of(Verdict verdict) { return {static_cast<std::uint8_t>(verdict)}; }
    static Fate of(Skip skip) {
        return {static_cast<std::uint8_t>(detail::verdict_count + static_cast<std::size_t>(skip))};
    }

    std::uint8_t code = 0;
};

/// As in "dropped: no_buffer".
inline std::string describe(Fate fate) {
    if (fate.code >= detail::verdict_count)
        return std::string("skipped: ") + name(static_cast<Skip>(fate.code - detail::verdict_count));
    const auto verdict = static_cast<Verdict>(fate.code);
    return std::string(verdict == Verdict::handled ? "" : "dropped: ") + name(verdict);
}

}  // namespace pbufkit::app
