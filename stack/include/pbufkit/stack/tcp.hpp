#pragma once

#include "pbufkit/stack/detail/tcp/tcp_context.hpp"
#include "pbufkit/stack/tcp_connection.hpp"

namespace pbufkit {

/// A stack's TCP. Get it from `Stack::tcp()`. A handler must outlive its listener and its connections.
class Tcp : detail::Pinned {
public:
    Status listen(LocalPort port, TcpHandler& handler) {
        if (!tcp_context_.context.has_storage) return Error::storage_too_small;
        return tcp_context_.listeners.add(port, &handler, Error::tcp_listeners_full);
    }
    /// Connections that have begun go on.
    void stop_listening(LocalPort port) { tcp_context_.listeners.remove(port); }

    /// Starts the handshake. `on_connected` or `on_closed` follows.
    Result<TcpConnection*> connect(Endpoint to, TcpHandler& handler);

private:
    friend class Stack;

    Tcp(detail::Context& context, detail::Ip& ip, detail::Carver& storage)
        : tcp_context_(context, ip, storage) {}

    detail::TcpContext tcp_context_;
};

}  // namespace pbufkit
