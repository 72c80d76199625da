#include "capture/link_converter.hpp"

#include <zlib.h>

namespace pbufkit::app {
namespace {

constexpr std::size_t fcs_size = 4;
constexpr MacAddress unknown_sender{{0x02, 0xFF, 0, 0, 0, 0}};

std::uint16_t ethertype_at(wire::Bytes bytes, std::size_t offset) {
    return offset + 2 <= bytes.size() ? wire::get16(&bytes[offset]) : 0;
}

/// Loopback headers number IPv6 differently on each system, so the packet's own version decides.
std::uint16_t ethertype_by_version(wire::Bytes bytes, std::size_t offset) {
    const unsigned version = offset < bytes.size() ? wire::get8(&bytes[offset]) >> 4U : 0;
    if (version == 6) return wire::ethertype::ipv6;
    return version == 4 ? wire::ethertype::ipv4 : 0;
}

/// Files seldom declare an FCS. Four bytes past the IP packet that make the CRC come out right are one.
bool ends_with_fcs(const netif::Frame& frame) {
    constexpr std::size_t shortest_with_fcs = 64;
    constexpr uLong crc_of_a_good_frame = 0x2144DF1C;
    if (frame.truncated || frame.length < shortest_with_fcs) return false;
    const bool is_plain_ipv4 = wire::get16(&frame.bytes[12]) == wire::ethertype::ipv4;
    if (is_plain_ipv4 &&
        wire::EthernetHeader::min_size + wire::get16(&frame.bytes[16]) + fcs_size > frame.length) {
        return false;
    }
    return crc32_z(0, reinterpret_cast<const Bytef*>(frame.bytes.data()), frame.length) ==
           crc_of_a_good_frame;
}

void drop_last(std::size_t count, netif::Frame& frame) {
    frame.length -= std::min(count, frame.length);
    frame.truncated = frame.bytes.size() < frame.length;
    frame.bytes = frame.bytes.first(std::min(frame.bytes.size(), frame.length));
}

/// Field by field, as a whole `Frame` that was just put together is slow to copy.
void read_as_it_is(const netif::Record& record, netif::Frame& frame) {
    frame.bytes = {record.bytes.data(), record.bytes.size()};
    frame.length = std::max<std::size_t>(record.length, record.bytes.size());
    frame.truncated = record.bytes.size() < record.length;
    frame.in_place = false;
}

}  // namespace

MacAddress LinkConverter::mac_of(Ipv4Address address) const {
    if (address == station_.address) return station_.mac;
    if (!address.is_unicast()) return MacAddress::broadcast();
    MacAddress mac = unknown_sender;
    wire::put32(reinterpret_cast<std::byte*>(&mac.octets[2]), address.value);
    return mac;
}

MacAddress LinkConverter::mac_of(const Ipv6Address& address) const {
    if (station_.has(address)) return station_.mac;
    MacAddress mac = address.is_multicast() ? MacAddress{{0x33, 0x33}} : MacAddress{{0x02, 0xFE}};
    std::copy(address.octets.begin() + 12, address.octets.end(), mac.octets.begin() + 2);
    return mac;
}

void LinkConverter::add_addresses(netif::Frame& frame) {
    const netif::Headers headers(frame);
    MacAddress source = unknown_sender;
    MacAddress destination = station_.mac;
    if (headers.ip) {
        if (headers.ip->source.is_unicast()) source = mac_of(headers.ip->source);
        const bool to_subnet =
            (headers.ip->destination.value & 0xFFU) == 0xFF && headers.ip->destination != station_.address;
        destination = to_subnet ? MacAddress::broadcast() : mac_of(headers.ip->destination);
    } else if (headers.ip6) {
        if (headers.ip6->source.is_unicast()) source = mac_of(headers.ip6->source);
        destination = mac_of(headers.ip6->destination);
    } else if (const std::optional<wire::ArpMessage> arp = headers.arp(frame)) {
        if (arp->sender.is_unicast()) source = mac_of(arp->sender);
        destination =
            arp->operation == wire::ArpMessage::reply ? mac_of(arp->target) : MacAddress::broadcast();
    }
    wire::put_mac(wrapped_.data(), destination);
    wire::put_mac(&wrapped_[6], source);
}

void LinkConverter::wrap(netif::Frame& frame, std::size_t link_header, std::uint16_t ethertype) {
    const wire::Bytes payload = frame.bytes.subspan(std::min(link_header, frame.bytes.size()));
    wrapped_.resize(wire::EthernetHeader::min_size);
    wire::put16(&wrapped_[12], ethertype);
    wrapped_.insert(wrapped_.end(), payload.begin(), payload.end());
    frame.bytes = wrapped_;
    frame.length = wire::EthernetHeader::min_size + frame.length - std::min(link_header, frame.length);
    add_addresses(frame);
}

/// A short snap length may cut into the headers. With zeros for the rest, their options simply end there.
void LinkConverter::pad_headers(netif::Frame& frame) {
    std::fill(std::copy(frame.bytes.begin(), frame.bytes.end(), padded_.begin()), padded_.end(),
              std::byte{0});
    const std::size_t kept = frame.bytes.size();
    frame.bytes = wire::Bytes(padded_).first(std::min(padded_.size(), frame.length));

    // A SYN's first option is its segment size. Ethernet's is far likelier than the 536 that none would mean.
    const netif::Headers headers(frame);
    const std::size_t options = headers.transport_at + wire::TcpHeader::min_size;
    const bool has_options = headers.tcp && headers.tcp->size > wire::TcpHeader::min_size;
    if (has_options && headers.tcp->has(wire::tcp_flag::syn) && kept < options + 4) {
        wire::put32(&padded_[options], 0x0204'0000U | (headers.ip6 ? 1440U : 1460U));
    }
}

/// False for a link type that is not supported.
bool LinkConverter::replace_link_header(const netif::Record& record, netif::Frame& frame) {
    const wire::Bytes bytes = record.bytes;
    switch (record.link_type) {
        case netif::link_type::linux_cooked: wrap(frame, 16, ethertype_at(bytes, 14)); break;
        case netif::link_type::linux_cooked_v2: wrap(frame, 20, ethertype_at(bytes, 0)); break;
        case netif::link_type::bsd_loopback:
        case netif::link_type::openbsd_loopback: wrap(frame, 4, ethertype_by_version(bytes, 4)); break;
        case netif::link_type::raw:
        case netif::link_type::ipv4:
        case netif::link_type::ipv6: wrap(frame, 0, ethertype_by_version(bytes, 0)); break;
        default: return false;
    }
    return true;
}

bool LinkConverter::convert(const netif::Record& record, netif::Frame& frame) {
    read_as_it_is(record, frame);
    if (record.link_type != netif::link_type::ethernet) {
        if (!replace_link_header(record, frame)) return false;
    } else if (record.fcs_length != 0 || ends_with_fcs(frame)) {
        drop_last(record.fcs_length != 0 ? record.fcs_length : fcs_size, frame);
    }
    if (frame.truncated && frame.bytes.size() < padded_.size()) pad_headers(frame);
    return true;
}

}  // namespace pbufkit::app
