#pragma once

#include "pbufkit/stack/detail/ip.hpp"
#include "pbufkit/stack/detail/port_table.hpp"
#include "pbufkit/stack/detail/tcp/table.hpp"

namespace pbufkit::detail {

/// What the connections of one stack share.
struct TcpContext final : Evictable {
    static constexpr std::size_t storage_size(const TcpConfig& config) {
        return TcpTable::storage_size(config.connections) + ObjectPool<Piece>::storage_size(config.segments) +
               PortTable<TcpHandler>::storage_size(config.listeners);
    }

    TcpContext(Context& shared, Ip& network, Carver& storage);

    /// Throws away out-of-order data.
    bool evict_one() override;

    Context& context;
    const TcpConfig& config;
    Ip& ip;
    TcpTable table;
    ObjectPool<Piece> pieces;
    PortTable<TcpHandler> listeners;
    std::uint16_t mss;         ///< Over IPv4.
    std::uint16_t opened = 0;  ///< Steps through the local ports.
    std::uint32_t half_open = 0;
    std::uint32_t senders = 0;          ///< Connections with something in their send queue.
    std::uint32_t claimed_buffers = 0;  ///< The sum of every `Receiver::claim`.
    std::uint32_t pinned_buffers = 0;   ///< Those that cannot be evicted: unread, or sent without a copy.
    std::uint32_t out_of_order_buffers = 0;
    Time cookies_until = Time::min();
    Time next_eviction = Time::min();
};

inline std::uint16_t mss_for(const TcpContext& tcp, const Path& path) {
    if (!is_ipv6(path)) return tcp.mss;
    return u16(std::min<std::size_t>(tcp.mss, tcp.ip.largest_payload(path) - wire::TcpHeader::min_size));
}

inline const Time& now(const Tcb& tcb) { return tcb.tcp.context.now; }

/// The moment after a delay that the user chose, which may be `never`.
inline Time in(const Tcb& tcb, Time delay) { return now(tcb) + earliest(latest(delay, Time{1}), never / 2); }

}  // namespace pbufkit::detail
