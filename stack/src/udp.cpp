#include "pbufkit/stack/udp.hpp"

#include "pbufkit/stack/wire/udp.hpp"

namespace pbufkit {

using wire::UdpHeader;

/// An answer is harder to forge if its port cannot be guessed (RFC 6056).
Result<std::uint16_t> Udp::bind_free_port(UdpHandler& handler) {
    const std::uint32_t start = detail::keyed_hash(context_.config.seed, std::array{++ports_drawn_});
    Status bound = Error::port_in_use;
    for (std::uint32_t tries = 0; tries < detail::free_ports && bound.error() == Error::port_in_use;
         ++tries) {
        const std::uint16_t port = detail::free_port(start + tries);
        bound = bind(port, handler);
        if (bound) return port;
    }
    return bound.error();
}

Status Udp::join(Ipv4Address group) {
    const Status joined = ip_.ipv4().join(group);
    ip_.update_filter();
    return joined;
}

void Udp::leave(Ipv4Address group) {
    ip_.ipv4().leave(group);
    ip_.update_filter();
}

#if PBUFKIT_IPV6
Status Udp::join(const Ipv6Address& group) {
    const Status joined = ip_.ipv6().join(group);
    ip_.update_filter();
    return joined;
}

void Udp::leave(const Ipv6Address& group) {
    ip_.ipv6().leave(group);
    ip_.update_filter();
}
#endif

PBUFKIT_HOT_PATH Verdict Udp::input(Packet& datagram, const detail::Arrival& arrival) {
    UdpHeader udp;
    if (!udp.read({arrival.header, datagram.size()}) || udp.length < UdpHeader::size ||
        !datagram.truncate(udp.length)) {
        return Verdict::malformed;
    }
    if (udp.checksum == 0 && is_ipv6(arrival.path) && !arrival.checksum_verified)
        return Verdict::bad_checksum;  // RFC 8200
    DatagramInfo info{remote_end(arrival.path), local_end(arrival, udp.destination_port)};
    info.from.port = udp.source_port;
    if (udp.checksum != 0 && !arrival.checksum_verified) {
        const std::uint32_t start = pseudo_header(arrival.path, arrival.destination, udp.length);
        if (detail::checksum_of(datagram, start) != 0) return Verdict::bad_checksum;
        // Headers and payload cancel out, so each checksum is the complement of the other.
        info.payload_checksum =
            detail::fold(start + udp.source_port + udp.destination_port + udp.length + udp.checksum);
    }
    auto* handler = static_cast<UdpHandler*>(ports_.find(udp.destination_port));
    if (handler == nullptr) return Verdict::port_closed;
    detail::drop_first(datagram, UdpHeader::size);
    datagram.hold(Holder::application);  // It may keep it.
    return handler->on_datagram(std::move(datagram), info) ? Verdict::handled : Verdict::no_memory;
}

PBUFKIT_HOT_PATH Status Udp::reply(Packet&& payload, const DatagramInfo& request,
                                   const std::optional<std::uint16_t>& payload_checksum) {
    const Status sent = transmit(payload, detail::path_between(request.from, request.to, wire::protocol::udp),
                                 payload_checksum);
    payload.reset();
    return sent;
}

Status Udp::transmit(Packet& datagram, detail::Path&& path,
                     const std::optional<std::uint16_t>& payload_checksum) {
    if (datagram.size() > max_payload) return Error::bad_size;
    if (path.remote_port == 0 || !ip_.choose_source(path)) return Error::no_route;
    if (const Status admitted = context_.ethernet.admit_datagram(); !admitted) return admitted;
    const std::uint16_t length = detail::u16(datagram.size() + UdpHeader::size);
    std::uint16_t checksum = 0;
    if (!ip_.offloads_checksum(path, length)) {
        const std::uint32_t start = pseudo_header(path, context_.config.address, length) + path.local_port +
                                    path.remote_port + length;
        checksum = payload_checksum
                       ? detail::u16(detail::fold(start + (*payload_checksum ^ 0xFFFFU)) ^ 0xFFFFU)
                       : detail::checksum_of(datagram, start);
        if (checksum == 0) checksum = 0xFFFF;
    }
    std::byte* header = context_.push_header(datagram, UdpHeader::size, detail::Ip::headroom(path));
    if (header == nullptr) return Error::heap_full;
    UdpHeader{path.local_port, path.remote_port, length, checksum}.write(header);
    return ip_.send(std::move(datagram), path);
}

}  // namespace pbufkit
