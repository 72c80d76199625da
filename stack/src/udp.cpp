#include "pbufkit/stack/udp.hpp"

#include "pbufkit/stack/wire/udp.hpp"

namespace pbufkit {

using wire::UdpHeader;

Verdict Udp::input(Packet& datagram, const detail::Arrival& arrival) {
    std::array<std::byte, UdpHeader::size> scratch;
    UdpHeader udp;
    if (!udp.read(detail::peek(datagram, scratch)) || udp.length < UdpHeader::size ||
        !datagram.truncate(udp.length)) {
        return Verdict::malformed;
    }
    if (udp.checksum == 0 && is_ipv6(arrival.path) && !arrival.checksum_verified)
        return Verdict::bad_checksum;  // RFC 8200
    const bool must_verify = udp.checksum != 0 && !arrival.checksum_verified;
    Checksum headers = pseudo_header(arrival.path, arrival.destination, udp.length);
    if (must_verify && Checksum{headers}.add(datagram).value() != 0) return Verdict::bad_checksum;
    UdpHandler* handler = ports_.find(udp.destination_port);
    if (handler == nullptr) return Verdict::port_closed;
    detail::drop_header(datagram, UdpHeader::size);
    DatagramInfo info{remote_end(arrival.path), local_end(arrival, udp.destination_port)};
    info.from.port = udp.source_port;
    if (must_verify) {
        // Headers and payload cancel out, so each checksum is the complement of the other.
        headers.add_number(std::uint32_t{udp.source_port} + udp.destination_port + udp.length + udp.checksum);
        info.payload_checksum = detail::u16(headers.value() ^ 0xFFFFU);
    }
    datagram.hold(Holder::application);  // It may keep it.
    return handler->on_datagram(std::move(datagram), info) ? Verdict::handled : Verdict::no_memory;
}

PBUFKIT_HOT_PATH Status Udp::transmit(Packet&& payload, detail::Path&& path,
                                      std::optional<std::uint16_t> payload_checksum) {
    Packet datagram = std::move(payload);
    if (datagram.size() > max_payload) return Error::bad_size;
    if (path.remote_port == 0 || !ip_.choose_source(path)) return Error::no_route;
    const std::uint16_t length = detail::u16(datagram.size() + UdpHeader::size);
    Checksum sum = ip_.pseudo_header(path, length);
    sum.add_number(std::uint32_t{path.local_port} + path.remote_port + length);
    if (payload_checksum) {
        sum.add_number(*payload_checksum ^ 0xFFFFU);
    } else {
        sum.add(datagram);
    }
    const std::uint16_t checksum = sum.value();
    std::byte* header = context_.push_header(datagram, UdpHeader::size, detail::Ip::headroom(path));
    if (header == nullptr) return Error::heap_full;
    UdpHeader{path.local_port, path.remote_port, length, checksum == 0 ? std::uint16_t{0xFFFF} : checksum}
        .write(header);
    return ip_.send(std::move(datagram), path);
}

}  // namespace pbufkit
