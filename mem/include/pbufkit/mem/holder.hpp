// The words in which memory is explained: which resource, held by whom, on whose behalf.
#pragma once

#include <array>
#include <compare>
#include <cstddef>
#include <cstdint>

#include "pbufkit/detail/are_same.hpp"
#include "pbufkit/mem/features.hpp"

namespace pbufkit {

/// Later releases may add resources at the end.
enum class Resource : std::uint8_t {
    heap,
    pbuf_pool,
    descriptors,  ///< For slices.
    references,   ///< For bytes outside the store.
    tcp_pcb,
    tcp_seg,
    reassdata,
    fragments,
};

/// Later releases may add holders at the end.
enum class Holder : std::uint8_t {
    application,
    rx_ring,
    rx_queue,
    stack,  ///< The frame being handled, and a reply being built.
    tx_queue,
    arp_queue,
    reassembly,
    echo_queue,
    tcp_unread,
    tcp_out_of_order,
    tcp_unsent,
    tcp_unacked,
    tcp_half_open,
    tcp_connection,
    tcp_time_wait,
    neighbour_queue,  ///< Waiting for IPv6 neighbour discovery.
    mailbox,          ///< This and the rest are found only in lwIP.
    loopback_queue,
    call_stack,
    leaked,
    unknown,
};

const char* name(Resource resource);
const char* name(Holder holder);

/// The conversation for which a block is held. All zero means unknown.
struct Flow {
    std::uint32_t remote_address = 0;
    std::uint16_t remote_port = 0;
    std::uint16_t local_port = 0;
    std::uint8_t protocol = 0;  ///< The IP protocol number.
#if PBUFKIT_IPV6
    /// In place of `remote_address`, for an IPv6 peer.
    alignas(4) std::array<std::uint8_t, 16> remote_address6{};
#endif

    friend constexpr bool operator==(const Flow& a, const Flow& b) {
#if PBUFKIT_IPV6
        if (!detail::are_same(a.remote_address6, b.remote_address6)) return false;
#endif
        return a.remote_address == b.remote_address && a.remote_port == b.remote_port &&
               a.local_port == b.local_port && a.protocol == b.protocol;
    }
};

namespace detail {
inline constexpr Flow unknown_flow{};
inline constexpr std::size_t resource_count = static_cast<std::size_t>(Resource::fragments) + 1;
/// lwIP has more pools than these, and an application may add its own. They are numbered as they come.
inline constexpr std::size_t most_resources = 64;
inline constexpr std::size_t holder_count = static_cast<std::size_t>(Holder::unknown) + 1;
}  // namespace detail

}  // namespace pbufkit
