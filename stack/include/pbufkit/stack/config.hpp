#pragma once

#include <optional>

#include "pbufkit/mem/holder.hpp"
#include "pbufkit/pbuf/store.hpp"
#include "pbufkit/stack/address.hpp"
#include "pbufkit/stack/time.hpp"

namespace pbufkit {

class PBUFKIT_FEATURE_TAG Stack;  // The tag must be on the first declaration.

enum class Policy : std::uint8_t {
    fair,    ///< Queues have budgets, so receiving, acknowledging and retransmitting always find memory.
    greedy,  ///< First come, first served, as in lwIP.
};

struct TcpConfig {
    std::size_t connections = 8;  ///< `MEMP_NUM_TCP_PCB`
    std::size_t segments = 64;    ///< `MEMP_NUM_TCP_SEG`: queued pieces, to send or out of order.
    std::size_t listeners = 2;
    std::uint16_t mss = 1460;  ///< The MTU may lower it.
    std::uint16_t window = 5840;
    std::uint32_t send_buffer = 5840;
    /// Under `Policy::fair`, a peer that is silent for this long is probed. RFC 1122's two hours would let a
    /// few peers that vanish fill a table of eight for that long.
    Time keepalive_idle = std::chrono::seconds{60};
    Time keepalive_interval = std::chrono::seconds{5};  ///< Between the eight probes.
    Time time_wait = std::chrono::seconds{120};         ///< Twice lwIP's `TCP_MSL`.
    /// Offer selective acknowledgments, and send tail-loss probes to peers that take them. Defining
    /// PBUFKIT_NO_SACK for the library leaves their code out.
    bool sack = true;
};

/// The limits of `Policy::fair`.
struct FairConfig {
    /// Pool buffers that no queue may have, for frames on their way in. By default an eighth, and at least
    /// two buffers and one frame if the pool allows.
    std::optional<std::size_t> reserved_buffers{};
    /// Heap bytes that no queue may have, for headers on their way out. By default an eighth, and at least
    /// 256.
    std::optional<std::size_t> reserved_heap{};
    /// What every connection can queue to send, whatever the others hold. The default is a line of text or a
    /// short reply, which eight connections can have in a fifteenth of the default heap.
    std::size_t guaranteed_bytes = 96;
    /// A connection whose application or peer has read nothing for this long is reset, if it leaves another
    /// with no memory at all. Make it longer than your application ever pauses, as for a flash erase. The
    /// default is half of the second after which a waiting client repeats itself, so that its first repeat
    /// finds room.
    Time stall_time = std::chrono::milliseconds{500};
};

struct ReassemblyConfig {
    std::size_t datagrams = 5;  ///< `MEMP_NUM_REASSDATA`
    std::size_t fragments =
        16;  ///< Of all datagrams together. More than the pool has buffers is never needed.
    std::size_t max_buffers = SIZE_MAX;  ///< `IP_REASS_MAX_PBUFS`
    /// Take a datagram as verified if any of its fragments is, and not only if all are. This is for replays,
    /// in which one fragment that was cut short leaves nothing to check.
    bool trusts_any_fragment = false;
};

struct ArpConfig {
    std::size_t entries = 10;
    std::size_t waiting_packets = 8;
    /// For replays, where nobody answers: take each sender's hardware address from its IP frames, and send no
    /// IPv6 message unasked.
    bool learn_from_frames = false;
};

/// A stack with IPv6 has a link-local address, made from its hardware address. Its driver must let multicast
/// frames in, and its MTU must be at least 1280.
struct Ipv6Config {
    bool enabled = false;
    std::array<Ipv6Subnet, 3> addresses{};  ///< Further ones. Those that are left as :: are none.
    Ipv6Address gateway{};                  ///< It comes before any router that advertises itself.
    bool autoconfigures = true;             ///< Ask for routers, and make addresses from their prefixes.
    /// How often to ask, a second apart, whether another station has an address, before it is used.
    std::uint8_t duplicate_checks = 1;
    bool is_optimistic = false;  ///< Use an address while that is being asked.
    std::size_t neighbours = 10;
    std::size_t waiting_packets = 8;
};

/// One of the stack's IPv6 addresses.
struct Ipv6Assignment : Ipv6Subnet {
    enum class State : std::uint8_t {
        vacant,
        tentative,  ///< The stack is asking whether another station has it.
        preferred,
        deprecated,  ///< It still works, but new conversations avoid it.
        duplicate,   ///< Another station has it, so it is not used.
    };

    State state = State::vacant;
};

struct StackConfig {
    MacAddress mac{};
    Ipv4Address address{};
    std::uint8_t prefix_length = 24;
    Ipv4Address gateway{};     ///< None if 0.
    std::uint16_t mtu = 1500;  ///< At least 68.
    Policy policy = Policy::fair;
    std::uint64_t seed = 0;  ///< Keys initial sequence numbers. On a real network, give a random one.
    /// For a driver that receives into buffers of its own and has the store `adopt` them: how many it has.
    /// Budgets then share out these in place of the pool's. Give `pool_bufsize` their size.
    std::size_t driver_buffers = 0;
    std::size_t udp_bindings = 4;
    ArpConfig arp{};
    ReassemblyConfig reassembly{};
    TcpConfig tcp{};
    /// The 802.1Q identifier of the VLAN, or 0 for untagged frames. Frames of other VLANs are `not_for_us`.
    std::uint16_t vlan = 0;
    /// Take frames of every VLAN, and answer each neighbour on its own. Broadcasts still go to `vlan`.
    bool accepts_any_vlan = false;
    FairConfig fair{};
#if PBUFKIT_IPV6
    Ipv6Config ipv6{};
#endif
};

/// All the sizes of a host, and its addresses. Later releases may add members at the end.
struct HostConfig {
    StackConfig stack{};
    std::size_t heap_size = 16000;  ///< `MEM_SIZE`. The heap is lwIP's, with the store's alignment.
    StoreConfig store{.descriptors = 96, .references = 8};
};

namespace detail {

/// Firmware can define PBUFKIT_NO_REPLAY, for the library and for itself, to leave out what only measuring
/// needs: `Policy::greedy`, `learn_from_frames`, `accepts_any_vlan` and
/// `trusts_any_fragment`. They are then ignored.
#ifdef PBUFKIT_NO_REPLAY
inline constexpr bool can_replay = false;
#else
inline constexpr bool can_replay = true;
#endif

inline constexpr bool has_ipv6 = PBUFKIT_IPV6 != 0;

constexpr bool uses_ipv6([[maybe_unused]] const StackConfig& config) {
#if PBUFKIT_IPV6
    return config.ipv6.enabled && config.mtu >= 1280;
#else
    return false;
#endif
}

constexpr bool is_possible(const StackConfig& config) {
    constexpr std::uint16_t highest_vlan = 4094;
    const auto is_unicast_or_none = [](Ipv4Address given) { return given.value == 0 || given.is_unicast(); };
#if PBUFKIT_IPV6
    if (config.ipv6.enabled && !uses_ipv6(config)) return false;
#endif
    return !config.mac.is_group() && is_unicast_or_none(config.address) &&
           is_unicast_or_none(config.gateway) && config.prefix_length <= 32 && config.vlan <= highest_vlan;
}

}  // namespace detail

}  // namespace pbufkit
