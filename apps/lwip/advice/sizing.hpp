#pragma once

#include "lwip/advice/diagnosis.hpp"

namespace pbufkit::app::lwip {

struct Sizing {
    std::string_view option;
    std::optional<Resource> resource;  ///< If the model follows each of its blocks.
    std::optional<std::int64_t> configured;
    std::size_t floor = 0;  ///< These three speak of lwIP's own `max` statistic.
    std::size_t estimate = 0;
    std::size_t ceiling = 0;
    std::size_t need = 0;  ///< The estimate with holes, without TIME_WAIT, and with any further connections.
    bool limits_something = true;
    bool is_too_small = false;
    std::size_t recommended = 0;
    std::string why{};

    [[nodiscard]] bool changes() const { return static_cast<std::int64_t>(recommended) != configured; }
};

/// What the capture took of every limit that the build has. Nothing is recommended yet.
std::vector<Sizing> measure(const Case& facts);

/// With `lowers_nothing`, each stays at least as configured.
void recommend(const Case& facts, const std::vector<Suspect>& suspects, bool lowers_nothing,
               std::vector<Sizing>& sizings);

/// The options, once the recommended lines are in.
Options with_recommended(const Options& options, const std::vector<Sizing>& sizings);
/// Their static RAM, with that of a driver's own receive buffers.
std::optional<std::size_t> ram_of(const Options& options, std::size_t rx_buffers);

}  // namespace pbufkit::app::lwip
