#pragma once

#include "capture/capture_source.hpp"
#include "rig/faulty_wire.hpp"
#include "rig/report.hpp"

namespace pbufkit::app {

inline constexpr std::size_t max_copies = 1000;

/// How much worse than in the capture things are to be.
struct WorseDay {
    WireFaults wire{};
    std::uint64_t seed = 1;
    std::size_t copies = 1;
};

/// Plays a capture to a board on a virtual clock: its TCP as live conversations, and the rest as it was
/// captured. Trouble after the start ends up in `Report::error`. With an `Injection` it is played twice, and
/// the second time is the check of the services.
Report replay(const CaptureInput& input, const WorseDay& day, const Settings& settings,
              const RunOutputs& outputs = {});

}  // namespace pbufkit::app
