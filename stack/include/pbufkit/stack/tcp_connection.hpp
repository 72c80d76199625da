#pragma once

#include "pbufkit/pbuf/packet.hpp"
#include "pbufkit/stack/address.hpp"
#include "pbufkit/stack/time.hpp"

namespace pbufkit {

class TcpConnection;
namespace detail {
class TcpTable;
}

/// Keep this in place of a pointer to a connection, whose place the next client may have taken. It may be
/// copied freely, and used for as long as the stack lives.
class TcpHandle {
public:
    TcpHandle() = default;

    /// Null from the moment that `on_closed` is called.
    [[nodiscard]] TcpConnection* get() const;
    explicit operator bool() const { return get() != nullptr; }

    friend bool operator==(const TcpHandle&, const TcpHandle&) = default;

private:
    friend class TcpConnection;
    TcpHandle(const detail::TcpTable& table, TcpConnection& connection, std::uint32_t serial)
        : table_(&table), connection_(&connection), serial_(serial) {}

    const detail::TcpTable* table_ = nullptr;
    TcpConnection* connection_ = nullptr;
    std::uint32_t serial_ = 0;
};

/// One connection. The stack owns it; it is valid until its handler's `on_closed` returns.
/// Outside its handler's calls, `abort`, and the `consume` that empties an ended connection, run `on_closed`
/// at once. So keep a `handle`, not a pointer.
class TcpConnection : detail::Pinned {
public:
    /// The bytes that have arrived and not been consumed.
    [[nodiscard]] const Packet& received() const;
    /// Releases the first `count` bytes of `received()`, or all if there are fewer, which opens the window.
    void consume(std::size_t count);
    /// Whether the peer has sent its last byte.
    [[nodiscard]] bool peer_closed() const;

    /// Copies as much as there is room for, and says how much. With no room it fails as `would_block`.
    /// After either kind of shortfall, `on_writable` says when to try again.
    Result<std::size_t> send(std::span<const std::byte> bytes);
    Result<std::size_t> send(const Packet& bytes);
    /// Queues the whole packet, and keeps it until the peer has acknowledged it. After a failure the packet
    /// is still yours: `would_block` as above, or `over_budget` if it pins more than a connection ever may.
    Status send_without_copy(Packet&& packet);

    /// How many bytes `send` would take now, provided that the heap has holes for them. lwIP's `tcp_sndbuf`.
    [[nodiscard]] std::size_t send_space() const;
    /// Asks for one `on_writable` when `send_space` may have grown, as if a `send` had fallen short.
    void await_writable();

    /// Ends this direction once everything queued has been sent. Receiving goes on.
    void close();
    /// Resets the connection and throws its queues away.
    void abort();

    /// Turns Nagle's algorithm off, so that small writes leave at once.
    void set_no_delay(bool no_delay);
    /// Under `Policy::fair` a peer that is silent for `keepalive_idle` is probed, and dropped if it does not
    /// answer. With this off it is probed only when the table is full.
    void set_keepalive(bool keepalive);
    /// Asks for one `on_wake` after `delay`, in place of any that is pending.
    void wake_after(Time delay);
    [[nodiscard]] bool wake_pending() const;

    [[nodiscard]] TcpHandle handle();
    [[nodiscard]] Endpoint remote() const;
    [[nodiscard]] std::uint16_t local_port() const;

    void* user_data = nullptr;  ///< Yours.

protected:
    TcpConnection() = default;
    ~TcpConnection() = default;
};

/// Override what you need. Segments that a handler's calls cause leave after it returns.
class TcpHandler {
public:
    /// Asked before a listener answers a SYN, and perhaps again if the SYN is repeated. Returning false
    /// refuses the connection with a reset, and takes no memory.
    virtual bool on_connection_request(Endpoint /*from*/, std::uint16_t /*local_port*/) { return true; }
    virtual void on_connected(TcpConnection& /*connection*/) {}
    /// More bytes have arrived, or the peer has closed. Under `Policy::fair`, new bytes that you leave
    /// unconsumed are kept only if the budget allows. Otherwise they are not acknowledged, vanish from
    /// `received()`, and come again. Bytes that were there before always stay.
    ///
    /// All connections together can keep about half of the pool unconsumed. One that keeps bytes, and moves
    /// none for `FairConfig::stall_time`, is `evicted` if another has no room at all. By default, bytes are
    /// thrown away.
    virtual void on_readable(TcpConnection& connection) { connection.consume(SIZE_MAX); }
    /// The peer has acknowledged `count` more of your bytes. lwIP's `tcp_sent`.
    virtual void on_acknowledged(TcpConnection& /*connection*/, std::size_t /*count*/) {}
    virtual void on_writable(TcpConnection& /*connection*/) {}
    virtual void on_wake(TcpConnection& /*connection*/) {}
    /// The last call for every connection that `on_connected` or `connect` gave you. `reason` is `none` once
    /// both sides have closed and everything received has been consumed.
    /// The connection has its place in the table until this returns, so a `connect` from here needs another.
    virtual void on_closed(TcpConnection& /*connection*/, Error /*reason*/) {}

protected:
    ~TcpHandler() = default;
};

}  // namespace pbufkit
