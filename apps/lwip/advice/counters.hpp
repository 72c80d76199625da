// What the device counted itself.
#pragma once

#include <map>
#include <optional>

#include "analysis/verdict.hpp"

namespace pbufkit::app::lwip {

/// Of the heap in bytes, or of a pool in elements.
struct Counter {
    std::size_t capacity = 0;  ///< 0 if it is not shown.
    std::optional<std::size_t> peak{};
    std::uint64_t failures = 0;
};

struct Counters {
    std::map<std::string, Counter, std::less<>> by_option{};
    /// Limits that the console speaks against, short of proof, each with a clause.
    std::map<std::string, std::string> hints{};
    std::optional<std::uint64_t> tcp_failures{};  ///< TCP's `memerr`.
    bool shows_leak = false;
    std::vector<Doubt> doubts{};

    [[nodiscard]] const Counter* find(std::string_view option) const {
        const auto found = by_option.find(option);
        return found == by_option.end() ? nullptr : &found->second;
    }
    [[nodiscard]] std::optional<std::size_t> peak(std::string_view option) const {
        const Counter* counter = find(option);
        return counter == nullptr ? std::nullopt : counter->peak;
    }
    [[nodiscard]] std::uint64_t failures(std::string_view option) const {
        const Counter* counter = find(option);
        return counter == nullptr ? 0 : counter->failures;
    }
};

}  // namespace pbufkit::app::lwip
