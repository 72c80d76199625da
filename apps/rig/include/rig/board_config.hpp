// From the user's settings to what a board is told.
#pragma once

#include "rig/settings.hpp"

namespace pbufkit::app {

/// What a run decides about a stack, beyond the user's settings.
struct StackExtras {
    /// The frames come from a file: neighbours are learnt from them, any VLAN is the device's, and fragments
    /// may be cut short.
    bool is_replay = false;
    std::uint64_t seed = 0;
    std::size_t udp_bindings = 1;
    bool is_on_real_link = false;  ///< It may have routers, and other stations with the same address.
};

/// The first address of its subnet that is not its own.
inline Ipv4Address neighbour_of(Ipv4Address address) {
    return {address.value % 256 == 1 ? address.value + 1 : (address.value & ~0xFFU) + 1};
}

/// Throws a `Failure` if such a heap would have no room for a block.
HeapConfig heap_config(const Settings& settings);
BoardConfig board_config(const Settings& settings, const StackExtras& extras);

}  // namespace pbufkit::app
