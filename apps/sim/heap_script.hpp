// Scripts of malloc, calloc, trim and free.
#pragma once

#include "sim/settings.hpp"

namespace pbufkit::app {

inline constexpr std::size_t max_script_steps = 1'000'000;
inline constexpr std::size_t max_script_bytes = std::size_t{64} << 20U;

enum class Operation : std::uint8_t { malloc, calloc, trim, free };

std::string_view name(Operation operation);

struct HeapStep {
    std::size_t line = 0;
    Operation operation = Operation::malloc;
    std::string id{};
    std::size_t size = 0;
    // What came of it.
    std::optional<std::size_t> offset{};  ///< Never for the libc heap, which has no first byte.
    bool failed = false;
    std::size_t used = 0;
    std::size_t largest_hole = 0;  ///< Only if it failed.
};

struct NamedBlock {
    Block block;
    std::string id;
};

struct HeapReport {
    std::string source;
    Settings settings;
    std::vector<HeapStep> steps;
    std::vector<NamedBlock> layout;  ///< At the end.
    HeapStats stats;
    std::size_t largest_hole = 0;
    std::vector<std::string> warnings;
};

/// A line that makes no sense throws a `Failure` that names it.
HeapReport run_heap_script(const std::string& source, std::string_view text, const Settings& settings);

}  // namespace pbufkit::app
