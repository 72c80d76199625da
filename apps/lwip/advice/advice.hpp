#pragma once

#include "lwip/model/follow.hpp"

namespace pbufkit::app::lwip {

struct Sizing {
    std::string_view option;
    Resource resource = Resource::heap;
    std::optional<std::int64_t> configured;
    std::size_t floor = 0;  ///< These three speak of lwIP's own `max` statistic.
    std::size_t estimate = 0;
    std::size_t ceiling = 0;
    std::size_t need = 0;  ///< The estimate with holes, without TIME_WAIT, and with any further connections.
    std::size_t recommended = 0;
    bool limits_something = true;

    [[nodiscard]] bool is_too_small() const {
        return limits_something && static_cast<std::int64_t>(need) > configured.value_or(INT64_MAX);
    }
};

struct Advice {
    Report report;
    RunVerdict verdict;
    std::vector<Sizing> sizings;
    std::optional<std::size_t> ram_configured;
    std::optional<std::size_t> ram_recommended;
    std::vector<Problem> problems;  ///< The errors that remain once the recommendations are taken.
    std::vector<std::string> assumptions;
    bool has_device = true;     ///< Without one, nothing is recommended but what is configured.
    std::vector<Doubt> doubts;  ///< With any, nothing is recommended below what is configured.

    [[nodiscard]] bool is_too_small() const {
        return std::any_of(sizings.begin(), sizings.end(),
                           [](const Sizing& each) { return each.is_too_small(); });
    }
};

/// `connections` is the number to allow for at once; 0 means as many as the capture had.
Advice advise(const Followed& followed, const Options& options, const Target& target,
              std::size_t connections);

}  // namespace pbufkit::app::lwip
