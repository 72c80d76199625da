#pragma once

#include <algorithm>

#include "pbufkit/pbuf/detail/packet_access.hpp"
#include "pbufkit/stack/detail/policy/memory_policy.hpp"
#include "pbufkit/stack/time.hpp"
#include "pbufkit/stack/verdict.hpp"
#include "pbufkit/stack/wire/bytes.hpp"

namespace pbufkit::detail {

using namespace std::chrono_literals;

/// What every protocol of one stack shares.
struct Context {
    Context(Store& packets, const StackConfig& settings);

    void count(Eviction eviction, std::size_t amount = 1) {
        evicted[static_cast<std::size_t>(eviction)] += amount;
    }

    /// Puts `size` bytes in front of the packet: in its headroom if it can, else in a new segment that has
    /// `room` for the headers below. Null, and counted as an unsent reply, if there is no memory.
    PBUFKIT_INLINE std::byte* push_header(Packet& packet, std::size_t size, std::size_t room) {
        std::byte* pushed = PacketAccess::push(packet, size);
        return pushed != nullptr ? pushed : prepend_header(packet, size, room);
    }
    /// The same, always in a new segment.
    [[gnu::cold, gnu::noinline]] std::byte* prepend_header(Packet& packet, std::size_t size,
                                                           std::size_t room);

    Store& store;
    StackConfig config;
    MemoryPolicy policy;
    bool has_storage = true;               ///< For every table.
    std::uint32_t waiting_heap_bytes = 0;  ///< Of the packets that wait for a neighbour, of either family.
    Time now{};
    std::array<std::size_t, eviction_count> evicted{};
};

/// The start of a packet in one piece: at least `scratch.size()` bytes, or all there are.
wire::Bytes peek(const Packet& packet, std::span<std::byte> scratch);

/// Takes off a header that has been read.
inline void drop_header(Packet& packet, std::size_t size) {
    PBUFKIT_VERIFY(packet.drop_front(size), "a header that was read lies inside its packet");
}

/// Joins two packets of the stack's own.
inline void join(Packet& packet, Packet&& tail) {
    if (PacketAccess::fill_if_vacant(packet, tail)) return;
    PBUFKIT_VERIFY(packet.append(std::move(tail)), "both are from the stack's store, and far below 4 GB");
}

/// Cuts off what lies beyond `size`, if anything does.
inline void keep_first(Packet& packet, std::size_t size) {
    PBUFKIT_VERIFY(packet.truncate(std::min(size, packet.size())), "a packet can always be shortened");
}

}  // namespace pbufkit::detail
