#pragma once

#include "advice/diagnosis.hpp"

namespace pbufkit::app::lwip {

struct Sizing {
    std::string_view option;
    std::optional<Resource> resource{};  ///< If the model follows each of its blocks.
    std::size_t floor = 0;               ///< These three speak of lwIP's own `max` statistic.
    std::size_t estimate = 0;
    std::size_t ceiling = 0;
    /// The device's own peak, or else the estimate with holes and without TIME_WAIT. Any further connections
    /// come on top.
    std::size_t need = 0;
    std::optional<std::size_t> measured{};
    std::size_t configured = 0;
    bool is_read = true;  ///< Otherwise `configured` is a guess, and no line is given.
    bool limits_something = true;
    bool is_too_small = false;  ///< Beyond doubt.
    std::size_t recommended = 0;
    std::string why{};

    [[nodiscard]] bool can_change() const { return is_read && limits_something; }
    [[nodiscard]] bool changes() const { return recommended != configured; }
    [[nodiscard]] bool needs_more() const { return can_change() && need > configured; }
};

/// What the run took of every limit that the build has. Each is recommended as it is configured.
std::vector<Sizing> measure(const Case& facts, const std::vector<Suspect>& suspects);

/// Raises what is too small or suspect, and what curing that would bring to its limit.
void raise_limits(const Case& facts, const std::vector<Suspect>& suspects, std::vector<Sizing>& sizings);
/// Lowers what has a `measured` peak. It is for a run in which nothing went wrong.
void lower_limits(const Case& facts, std::vector<Sizing>& sizings);

/// Null if the build has no such limit.
Sizing* find_sizing(std::vector<Sizing>& sizings, std::string_view option);

}  // namespace pbufkit::app::lwip
