// What the policy has counted of TCP's memory. TCP carries these, and only `TcpPolicy` can change them.
#pragma once

#include "pbufkit/pbuf/budget.hpp"

namespace pbufkit::detail {

/// What one connection holds.
class ConnectionAccount {
public:
    [[nodiscard]] std::uint32_t send_heap_bytes() const { return send_heap_bytes_; }
    [[nodiscard]] const Charge& unread() const { return unread_; }
    /// The bytes that it has queued, or may soon have to for its window.
    [[nodiscard]] std::uint32_t claim() const { return claim_; }

private:
    friend struct TcpPolicy;

    std::uint32_t send_heap_bytes_ = 0;
    Charge unread_;
    std::uint32_t claim_ = 0;
};

/// What all connections hold together.
class TcpAccount {
public:
    [[nodiscard]] std::uint32_t half_open() const { return half_open_; }
    /// Connections with something in their send queue.
    [[nodiscard]] std::uint32_t senders() const { return senders_; }
    /// The sum of every connection's claim.
    [[nodiscard]] std::uint32_t claims() const { return claims_; }
    /// Those that cannot be evicted: unread, or sent without a copy.
    [[nodiscard]] std::uint32_t pinned_buffers() const { return pinned_buffers_; }
    [[nodiscard]] std::uint32_t out_of_order_buffers() const { return out_of_order_buffers_; }

private:
    friend struct TcpPolicy;

    std::uint32_t half_open_ = 0;
    std::uint32_t senders_ = 0;
    std::uint32_t claims_ = 0;
    std::uint32_t pinned_buffers_ = 0;
    std::uint32_t out_of_order_buffers_ = 0;
};

}  // namespace pbufkit::detail
