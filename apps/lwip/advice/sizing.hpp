#pragma once

#include "advice/arithmetic.hpp"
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

/// Raises `number` to what the other options demand of a limit, whatever the traffic. With less, lwIP would
/// not compile, `options` would warn, or one connection could not use its buffers. `sizings` has the limits
/// that are settled already.
void meet_other_options(const Case& facts, std::vector<Sizing>& sizings, std::string_view option,
                        Arithmetic& number);

/// A starved device shows less than it wants, so there every connection is given all that its windows allow.
enum class Health : std::uint8_t { healthy, starved };

/// What the traffic would take of a limit, had none held it back. Nothing for one of which a capture does not
/// tell.
std::optional<Arithmetic> demand_for(const Case& facts, std::string_view option, Health health);

}  // namespace pbufkit::app::lwip
