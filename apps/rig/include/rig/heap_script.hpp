// Scripts of malloc, calloc, trim and free.
#pragma once

#include "analysis/sections.hpp"
#include "rig/settings.hpp"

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

    /// A request for no bytes, or a trim that would grow its block, is refused whatever the heap holds.
    [[nodiscard]] bool found_no_room() const { return failed && size != 0 && operation != Operation::trim; }
};

struct HeapReport {
    std::string source;
    Settings settings;
    std::vector<HeapStep> steps;
    std::vector<NamedBlock> layout;             ///< At the end.
    std::vector<NamedBlock> layout_at_failure;  ///< When a step first found no room.
    std::size_t header = 0;                     ///< The part of each block and hole that no request can have.
    HeapStats stats;
    std::size_t largest_hole = 0;
    std::vector<std::string> warnings;
    std::string error;  ///< Why it ended early, if it did. `steps` are then those that were run.
};

/// A line that makes no sense throws a `Failure` that names it.
HeapReport run_heap_script(const std::string& source, std::string_view text, const Settings& settings);

RunVerdict verdict_on(const HeapReport& report);

Page heap_page(const HeapReport& report);
std::string to_json(const HeapReport& report);
std::string to_csv(const HeapReport& report);

}  // namespace pbufkit::app
