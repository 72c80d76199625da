#pragma once

#include <algorithm>

#include "pbufkit/pbuf/detail/packet_access.hpp"
#include "pbufkit/stack/detail/link/ethernet.hpp"
#include "pbufkit/stack/detail/policy/memory_policy.hpp"
#include "pbufkit/stack/time.hpp"

namespace pbufkit::detail {

using namespace std::chrono_literals;

/// Where a fragment belongs in its datagram.
struct FragmentPlace {
    std::uint16_t offset;
    bool has_more;
};

/// What every protocol of one stack shares.
struct Context {
    Context(Store& packets, Link& driver, const StackConfig& settings);

    void count(Eviction eviction, std::size_t amount = 1) {
        evicted[static_cast<std::size_t>(eviction)] += amount;
    }

    /// Puts `size` bytes in front of the packet: in its headroom if it can, else in a new segment that has
    /// `room` for the headers below. Null, and counted as an unsent reply, if there is no memory.
    PBUFKIT_FAST_PATH std::byte* push_header(Packet& packet, std::size_t size, std::size_t room) {
        Result<std::span<std::byte>> pushed = packet.push(size);
        if (!pushed) return prepend_segment(packet, size, room);
        if (pushed->data() == nullptr) __builtin_unreachable();  // A header has bytes.
        return pushed->data();
    }

    /// For every deadline that is set, so that a frame need not look at each protocol's.
    void wake_by(Time deadline) { next_timer = earliest(next_timer, deadline); }

    Time now{};
    Time next_timer{};  ///< No later than any deadline.
    Store& store;
    MemoryPolicy policy;
    Ethernet ethernet;
    StackConfig config;
    bool has_storage = true;               ///< For every table.
    std::uint32_t waiting_heap_bytes = 0;  ///< Of the packets that wait for a neighbour, of either family.
    std::array<std::size_t, eviction_count> evicted{};

private:
    [[gnu::noinline]] std::byte* prepend_segment(Packet& packet, std::size_t size, std::size_t room);
};

/// The start of a packet in one piece: `scratch.size()` bytes, or all there are. They stay where they are
/// while less than that is taken off the packet.
const std::byte* peek(const Packet& packet, std::span<std::byte> scratch);

/// The checksum of a packet whose pseudo-header, and whatever else goes in front, add up to `start`.
std::uint16_t checksum_of(const Packet& packet, std::uint32_t start = 0);

/// Takes off bytes that the packet is known to have, such as a header that has been read.
void drop_first(Packet& packet, std::size_t size);

/// Joins two packets of the stack's own.
inline void join(Packet& packet, Packet&& tail) {
    PBUFKIT_VERIFY(packet.append(std::move(tail)), "both are from the stack's store, and far below 4 GB");
}

/// Cuts off what lies beyond `size`, if anything does.
void keep_first(Packet& packet, std::size_t size);

}  // namespace pbufkit::detail
