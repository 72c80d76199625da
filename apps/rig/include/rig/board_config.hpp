// From the user's settings to what a board is told.
#pragma once

#include "rig/settings.hpp"

namespace pbufkit::app {

/// What a run decides about a stack, beyond the user's settings.
struct StackExtras {
    /// The frames come from a file: nobody answers ARP, any VLAN is the device's, and fragments may be cut
    /// short.
    bool is_replay = false;
    std::uint64_t seed = 0;
    SequenceSource initial_sequence{};
    std::size_t udp_bindings = 1;
    bool is_on_real_link = false;  ///< It may have routers, and other stations with the same address.
};

/// Throws a `Failure` if such a heap would have no room for a block.
HeapConfig heap_config(const Settings& settings);
BoardConfig board_config(const Settings& settings, const StackExtras& extras);

}  // namespace pbufkit::app
