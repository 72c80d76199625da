#pragma once

#include <array>
#include <vector>

#include "pbufkit/mem/tracker.hpp"
#include "pbufkit/stack/time.hpp"

namespace pbufkit::app {

/// Occupancy over a run of any length, in bounded memory. When the samples run out, neighbours merge and each
/// covers twice the time. A sample keeps its interval's fullest moment, so a brief spike survives.
class Timeline {
public:
    static constexpr std::size_t max_samples = 400;
    static constexpr std::size_t map_cells = 96;

    struct Level {
        std::size_t used = 0;
        std::array<std::uint32_t, detail::holder_count> by_holder{};
    };

    struct Sample {
        Level heap;
        Level pool;
        std::uint64_t frame = 0;  ///< The last that had arrived when the interval began.
        std::uint64_t heap_failures = 0;
        std::uint64_t pool_failures = 0;
        std::uint64_t other_failures = 0;
        /// For each range of heap addresses, 1 more than a holder that had it in this interval; or 0.
        std::array<std::uint8_t, map_cells> map{};

        [[nodiscard]] std::uint64_t failures() const {
            return heap_failures + pool_failures + other_failures;
        }
    };

    void advance(Time now, std::uint64_t frame, const Tracker& tracker);
    void on_allocate(BlockId block, std::size_t amount, Holder holder, const Tracker& tracker);
    /// A block has changed hands. The holder that it waits with says more than the one it passed through.
    void on_hold(Resource resource, const Tracker& tracker);
    void on_failure(Resource resource);

    [[nodiscard]] const std::vector<Sample>& samples() const { return samples_; }
    [[nodiscard]] Time interval() const { return interval_; }
    [[nodiscard]] std::size_t cell_bytes() const { return cell_bytes_; }

private:
    void halve_samples();
    void paint(std::size_t offset, std::size_t size, Holder holder);

    std::vector<Sample> samples_ = std::vector<Sample>(1);
    Time interval_{1000};
    std::size_t cell_bytes_ = 4;
};

}  // namespace pbufkit::app
