// Which limit is behind what went wrong. A sign alone accuses nothing, as links lose frames too: a limit is
// suspect only if running out of it gives that sign, the traffic came near enough to it, and no counter
// clears it.
#pragma once

#include "advice/case.hpp"

namespace pbufkit::app::lwip {

inline constexpr std::string_view leak = "leak";

struct Suspect {
    std::string_view name;     ///< An option, `rx_pool` or `leak`.
    std::optional<Sign> sign;  ///< Nothing if the counters point at it.
    std::string why;           ///< A clause.
};

/// Likeliest first, and each name once.
std::vector<Suspect> diagnose(const Case& facts);

bool is_among(const std::vector<Suspect>& suspects, std::string_view name);

}  // namespace pbufkit::app::lwip
