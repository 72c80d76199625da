#pragma once

#include "pbufkit/stack/detail/ip.hpp"
#include "pbufkit/stack/detail/port_table.hpp"
#include "pbufkit/stack/detail/tcp/table.hpp"

namespace pbufkit::detail {

/// What the fair policy works out once from the sizes of the memory. policy/shares.cpp explains each.
struct ShareBasis {
    std::uint32_t guaranteed_bytes;
    std::uint32_t block_overhead;
    std::uint32_t shared_heap;
    std::uint32_t ample_share;
    std::uint32_t calm_heap;  ///< While less is used, nobody misses a block that lies idle.
    std::uint32_t
        calm_claims;  ///< While the others claim less, a whole window is safe whatever the pool has.
    std::uint32_t buffers_per_segment;
};

namespace tcp {
struct ActiveOpen;
}

/// What the connections of one stack share.
struct TcpContext final : Evictable {
    static constexpr std::size_t storage_size(const TcpConfig& config) {
        return TcpTable::storage_size(config.connections) + ObjectPool<Piece>::storage_size(config.segments) +
               PortTable::storage_size(config.listeners);
    }

    TcpContext(Context& shared, Ip& network, Carver& storage);

    /// Throws away out-of-order data.
    bool evict_one() override;

    Context& context;
    Ip& ip;
    TcpConfig config;
    TcpTable table;
    ObjectPool<Piece> pieces;
    PortTable listeners;
    const tcp::ActiveOpen* active_open = nullptr;
    std::uint16_t mss;         ///< Over IPv4.
    std::uint16_t opened = 0;  ///< Steps through the local ports.
    ShareBasis basis;
    TcpAccount account;
    Time cookies_until = Time::min();
    Time next_eviction = Time::min();
};

inline std::uint16_t mss_for(const TcpContext& tcp, const Path& path) {
    if (!is_ipv6(path)) return tcp.mss;
    return u16(std::min<std::size_t>(tcp.mss, tcp.ip.largest_payload(path) - wire::TcpHeader::min_size));
}

inline const Time& now(const Tcb& tcb) { return tcb.context.now; }

/// In place of its last deadline.
void start_timer(Tcb& tcb, Timer timer, Time delay);
/// The same for a delay that the user chose, which may be `never` or negative.
void start_users_timer(Tcb& tcb, Timer timer, Time delay);

}  // namespace pbufkit::detail
