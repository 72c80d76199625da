#pragma once

#include "pbufkit/stack/detail/ipv4/ipv4.hpp"

namespace pbufkit::detail {

/// The one way down for UDP and TCP, which know neither the address family nor how neighbours are found.
class Ip {
public:
    /// What a transport's header must leave free in front of it.
    static constexpr std::size_t headroom = pbufkit::headroom::ip;

    explicit Ip(Ipv4& ipv4) : ipv4_(ipv4) {}

    /// Whatever is left of the payload afterwards is of no use.
    Status send(Packet&& payload, Route route) const { return ipv4_.send(std::move(payload), route); }
    /// For a caller to whom a datagram that could not be sent is one more loss on the way.
    void send_or_lose(Packet&& payload, Route route) const {
        static_cast<void>(send(std::move(payload), route));
    }

    [[nodiscard]] bool can_reach(IpAddress peer) const { return ipv4_.can_reach(peer); }
    /// The most that one frame carries, the transport's header included.
    [[nodiscard]] std::size_t largest_payload() const {
        return ipv4_.context().config.mtu - wire::Ipv4Header::min_size;
    }
    /// The start of the checksum of a datagram from this stack.
    [[nodiscard]] Checksum pseudo_header(Route route, std::size_t length) const {
        return detail::pseudo_header(ipv4_.address(), route, length);
    }

private:
    Ipv4& ipv4_;
};

}  // namespace pbufkit::detail
