#pragma once

#include "pbufkit/pbuf/store.hpp"
#include "pbufkit/stack/config.hpp"
#include "pbufkit/stack/link.hpp"
#include "pbufkit/stack/time.hpp"
#include "pbufkit/stack/verdict.hpp"
#include "pbufkit/stack/wire/ethernet.hpp"
#include "pbufkit/stack/wire/ipv4.hpp"

namespace pbufkit {

class Stack;

namespace detail {

using namespace std::chrono_literals;

/// What every protocol of one stack shares.
struct Context {
    Context(Stack& owner, Store& packets, Link& driver, const StackConfig& settings);

    [[nodiscard]] bool is_fair() const { return config.policy == Policy::fair; }
    [[nodiscard]] bool is_on_link(Ipv4Address address) const {
        return ((address.value ^ config.address.value) & netmask) == 0;
    }
    [[nodiscard]] bool is_broadcast(Ipv4Address address) const {
        const bool subnet_has_one = config.prefix_length < 31;
        return address.value == UINT32_MAX ||
               (subnet_has_one && address.value == (config.address.value | ~netmask) &&
                address != config.address);
    }

    /// What a queue pays for a packet: nothing, when there are no budgets.
    [[nodiscard]] Charge price(const Packet& packet) const { return is_fair() ? packet.charge() : Charge{}; }
    /// Evicts what others can send again until the budget allows `charge`, if `claimant` may evict it.
    bool make_room(const Charge& charge, Holder claimant);
    /// Reports that the budget had no room for `charge`, naming the resource that was short.
    void report(const Charge& charge, Shortage shortage) const;
    void report(Resource resource, Shortage shortage) const;
    void count(Eviction eviction, std::size_t amount = 1) {
        evicted[static_cast<std::size_t>(eviction)] += amount;
    }

    /// A new segment for `size` bytes of header, with room in front for the headers below.
    Result<Packet> allocate_header(std::size_t size, std::size_t room);
    /// Puts `size` bytes in front of the packet: in its headroom if it can, else in a new segment.
    std::byte* push_header(Packet& packet, std::size_t size, std::size_t room) {
        const Result<std::span<std::byte>> pushed = packet.push(size);
        return pushed ? pushed->data() : prepend_header(packet, size, room);
    }
    [[gnu::cold]] PBUFKIT_SIDE_PATH std::byte* prepend_header(Packet& packet, std::size_t size,
                                                              std::size_t room);

    Stack& stack;
    Store& store;
    Link& link;
    StackConfig config;
    std::uint32_t netmask;
    Budget budget;
    Time now{};
    std::uint16_t next_identification = 1;
    std::array<std::size_t, eviction_count> evicted{};
};

/// What the layers below know of a datagram whose IP header has been pulled.
struct Arrival {
    wire::Ipv4Header ip;
    bool checksum_verified = false;
};

/// The start of a packet in one piece: at least `scratch.size()` bytes, or all there are.
inline wire::Bytes peek(const Packet& packet, std::span<std::byte> scratch) {
    const wire::Bytes front = packet.front();
    const std::size_t wanted = std::min(scratch.size(), packet.size());
    if (front.size() >= wanted) [[likely]] {
        return front;
    }
    (void)packet.copy_out(0, scratch.first(wanted));
    return scratch.first(wanted);
}

}  // namespace detail
}  // namespace pbufkit
