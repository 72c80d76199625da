#pragma once

#include <optional>

#include "pbufkit/stack/detail/ip.hpp"
#include "pbufkit/stack/detail/port_table.hpp"

namespace pbufkit {

/// Later releases may add members at the end.
struct DatagramInfo {
    Endpoint from;
    Endpoint to;  ///< Its address is the stack's, or a broadcast or multicast address.
    /// For `Udp::send`, as long as the payload is unchanged. It is there only if it came at no cost.
    std::optional<std::uint16_t> payload_checksum{};
};

class UdpHandler {
public:
    /// `payload` is in the buffers in which it arrived, with its headers as headroom. Move it to keep it.
    /// Returning a failure counts the frame as dropped for want of memory.
    virtual Status on_datagram(Packet&& payload, const DatagramInfo& info) = 0;

protected:
    ~UdpHandler() = default;
};

/// A stack's UDP. Get it from `Stack::udp()`.
class Udp : detail::Pinned {
public:
    static constexpr std::size_t max_payload = 65507;

    /// The handler must outlive the binding.
    Status bind(LocalPort port, UdpHandler& handler) {
        return ports_.add(port, &handler, Error::udp_bindings_full);
    }
    /// Binds a port from 49152 up that nobody has, as a client does, and gives it.
    Result<std::uint16_t> bind_free_port(UdpHandler& handler);
    void unbind(LocalPort port) { ports_.remove(port); }

    /// Lets the group's datagrams through to their ports' handlers, and tells the driver and the switches.
    Status join(Ipv4Address group);
    void leave(Ipv4Address group);
#if PBUFKIT_IPV6
    Status join(const Ipv6Address& group);
    void leave(const Ipv6Address& group);
#endif

    /// Headers go into the payload's headroom if it has `headroom::transport`, else into a new segment.
    /// A datagram that cannot be sent is lost, as on the wire: the payload is taken either way. It fails as
    /// `would_block` while the driver is full, and as `link_down`.
    /// If you know the `Checksum::value` of exactly these bytes, giving it can save a pass over them.
    Status send(Packet&& payload, Endpoint to, std::uint16_t local_port,
                std::optional<std::uint16_t> payload_checksum = {}) {
        return reply(std::move(payload), {to, {{}, local_port}}, payload_checksum);
    }
    /// The same, to the sender of `request` and from the address that it was sent to. A peer's socket may
    /// ignore a reply from another of the stack's IPv6 addresses.
    Status reply(Packet&& payload, const DatagramInfo& request,
                 const std::optional<std::uint16_t>& payload_checksum = {});

private:
    friend class Stack;

    Udp(detail::Context& context, detail::Ip& ip, detail::Carver& storage)
        : context_(context), ip_(ip), ports_(storage, context.config.udp_bindings) {}

    Status transmit(Packet& datagram, detail::Path&& path,
                    const std::optional<std::uint16_t>& payload_checksum);
    /// The datagram stays with the caller unless a handler takes it.
    Verdict input(Packet& datagram, const detail::Arrival& arrival);

    detail::Context& context_;
    detail::Ip& ip_;
    detail::PortTable ports_;
    std::uint32_t ports_drawn_ = 0;
};

}  // namespace pbufkit
