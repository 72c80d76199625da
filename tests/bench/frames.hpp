// Frames from 192.0.2.1 to an echo server at 192.0.2.2.
#pragma once

#include <vector>

#include "pbufkit/stack/wire/arp.hpp"
#include "pbufkit/stack/wire/ethernet.hpp"
#include "pbufkit/stack/wire/ipv4.hpp"
#include "pbufkit/stack/wire/udp.hpp"

namespace pbufkit::bench {

inline constexpr MacAddress client_mac{{2, 0, 0, 0, 0, 1}};
inline constexpr MacAddress server_mac{{2, 0, 0, 0, 0, 2}};
inline constexpr Ipv4Address client_ip = Ipv4Address::of(192, 0, 2, 1);
inline constexpr Ipv4Address server_ip = Ipv4Address::of(192, 0, 2, 2);

inline std::vector<std::byte> arp_request() {
    std::vector<std::byte> frame(42);
    wire::EthernetHeader{server_mac, client_mac, {}, wire::ethertype::arp}.write(frame.data());
    wire::ArpMessage{wire::ArpMessage::request, client_mac, client_ip, {}, server_ip}.write(&frame[14]);
    return frame;
}

inline std::vector<std::byte> udp_request(std::size_t frame_size) {
    std::vector<std::byte> frame(frame_size, std::byte{0x5A});
    const wire::Ipv4Header ip{client_ip, server_ip, wire::protocol::udp, 64, 1, detail::u16(frame_size - 14)};
    wire::EthernetHeader{server_mac, client_mac, {}, wire::ethertype::ipv4}.write(frame.data());
    ip.write(&frame[14]);
    const std::span<std::byte> datagram = std::span(frame).subspan(34);
    wire::UdpHeader{40000, 7, detail::u16(datagram.size())}.write(datagram.data());
    wire::put16(&datagram[6], ip.pseudo_header(datagram.size()).add(datagram).value());
    return frame;
}

}  // namespace pbufkit::bench
