// The echo service of RFC 862, written on the public UDP and TCP interfaces alone.
#pragma once

#include "pbufkit/pbuf/packet_queue.hpp"
#include "pbufkit/stack/stack.hpp"

namespace pbufkit {

/// Sends each datagram back in the buffers in which it came. Bind it with `stack.udp().bind(port, echo)`.
class UdpEcho final : public UdpHandler {
    struct Reply {
        Time due{};
        Endpoint to;
        std::uint16_t local_port = 0;
    };

public:
    using Slot = PacketQueue<Reply>::Entry;

    /// With a delay, each waiting datagram takes one of `slots`, and you must call `advance`.
    explicit UdpEcho(Stack& stack, Time delay = {}, std::span<Slot> slots = {})
        : stack_(stack), delay_(delay), waiting_(slots, Holder::echo_queue, &stack.budget()) {}

    Status on_datagram(Packet&& payload, Endpoint from, std::uint16_t local_port) override;

    /// Sends the replies that are due at the stack's time.
    void advance();
    [[nodiscard]] Time next_deadline() const { return waiting_.empty() ? never : waiting_.front().note.due; }

private:
    Stack& stack_;
    Time delay_;
    PacketQueue<Reply> waiting_;
};

/// Sends a connection's bytes back, and closes after the peer. Use `stack.tcp().listen(port, echo)`.
class TcpEcho final : public TcpHandler {
public:
    /// Bytes that arrive while an answer is being delayed go out with it.
    explicit TcpEcho(Time delay = {}) : delay_(delay) {}

    void on_readable(TcpConnection& connection) override;
    void on_writable(TcpConnection& connection) override;
    void on_wake(TcpConnection& connection) override { on_writable(connection); }

private:
    Time delay_;
};

}  // namespace pbufkit
