#include "pbufkit/netif/frame.hpp"

namespace pbufkit::netif {
namespace {

Checksum pseudo_header(const Headers& headers, std::size_t length) {
    return headers.ip ? headers.ip->pseudo_header(length)
                      : headers.ip6->pseudo_header(headers.protocol, length);
}

/// Linux leaves the sum of the whole pseudo-header. Windows, for a large send, leaves the length out of it.
bool is_pseudo_header_sum(std::uint16_t found, const Headers& headers) {
    // A one's-complement sum is a remainder of 65,535, and a checksum is its negative.
    const std::uint32_t extra = (std::uint32_t{found} + pseudo_header(headers, 0).value()) % 0xFFFF;
    return extra == 0 || extra == detail::u32(headers.transport_length) % 0xFFFF;
}

Bytes ip_header(const Frame& frame, const Headers& headers) {
    return frame.bytes.subspan(headers.ethernet->size(), headers.ip->size);
}

bool transport_looks_unfinished(const Frame& frame, const Headers& headers) {
    if (!headers.udp && !headers.tcp) return false;
    const std::uint16_t found =
        headers.udp ? headers.udp->checksum
                    : wire::get16(&frame.bytes[headers.transport_at + wire::TcpHeader::checksum_offset]);
    return found == 0 ? !headers.udp : is_pseudo_header_sum(found, headers);  // UDP need not have one.
}

bool transport_sum_is_right(const Frame& frame, const Headers& headers) {
    if (frame.bytes.size() < headers.transport_at + headers.transport_length) return false;
    const wire::Bytes transport = frame.bytes.subspan(headers.transport_at, headers.transport_length);
    return pseudo_header(headers, transport.size()).add(transport).value() == 0;
}

}  // namespace

Verified unfinished_checksums(const Frame& frame, const Headers& headers) {
    const bool ip =
        headers.ip && wire::get16(&ip_header(frame, headers)[wire::Ipv4Header::checksum_offset]) == 0;
    const bool transport = transport_looks_unfinished(frame, headers);
    if (!ip && !transport) return {};
    // One right checksum in 65,536 looks unfinished.
    return {ip && Checksum{}.add(ip_header(frame, headers)).value() != 0,
            transport && !transport_sum_is_right(frame, headers)};
}

}  // namespace pbufkit::netif
