// The echo service of RFC 862, written on the public UDP and TCP interfaces alone.
#pragma once

#include "pbufkit/stack/stack.hpp"

namespace pbufkit {

/// Sends each datagram back in the buffers in which it came. Bind it with `stack.udp().bind(port, echo)`.
class UdpEcho final : public UdpHandler {
public:
    explicit UdpEcho(Stack& stack) : udp_(stack.udp()) {}

    Status on_datagram(Packet&& payload, const DatagramInfo& info) override {
        // The stack counts an unsent reply. Returning the failure would count the request as lost too.
        static_cast<void>(udp_.reply(std::move(payload), info, info.payload_checksum));
        return {};
    }

private:
    Udp& udp_;
};

/// Sends a connection's bytes back, and closes after the peer. Use `stack.tcp().listen(port, echo)`.
class TcpEcho final : public TcpHandler {
public:
    void on_readable(TcpConnection& connection) override { on_writable(connection); }

    void on_writable(TcpConnection& connection) override {
        connection.consume(*connection.send(connection.received()));
        if (connection.peer_closed() && connection.received().empty()) connection.close();
    }
};

}  // namespace pbufkit
