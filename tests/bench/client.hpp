// An echo client at 192.0.2.1, for a server in the same program. It needs no heap, so it runs on a board too.
#pragma once

#include <algorithm>
#include <array>

#include "pbufkit/stack/wire/arp.hpp"
#include "pbufkit/stack/wire/ethernet.hpp"
#include "pbufkit/stack/wire/ipv4.hpp"
#include "pbufkit/stack/wire/tcp.hpp"
#include "pbufkit/stack/wire/udp.hpp"

namespace pbufkit::bench {

inline constexpr MacAddress client_mac{{2, 0, 0, 0, 0, 1}};
inline constexpr MacAddress server_mac{{2, 0, 0, 0, 0, 2}};
inline constexpr Ipv4Address client_ip = Ipv4Address::of(192, 0, 2, 1);
inline constexpr Ipv4Address server_ip = Ipv4Address::of(192, 0, 2, 2);
inline constexpr std::uint16_t echo_port = 7;

/// Each call overwrites the frame that the one before gave.
class Client {
public:
    static constexpr std::size_t transport_at = 34;
    static constexpr std::size_t tcp_payload_at = transport_at + wire::TcpHeader::min_size;

    wire::Bytes arp_request() {
        wire::EthernetHeader{server_mac, client_mac, {}, wire::ethertype::arp}.write(frame_.data());
        wire::ArpMessage{wire::ArpMessage::request, client_mac, client_ip, {}, server_ip}.write(&frame_[14]);
        return std::span(frame_).first(42);
    }

    wire::Bytes udp_request(std::size_t frame_size) {
        std::byte* header = start(wire::protocol::udp, frame_size);
        wire::UdpHeader{port_, echo_port, detail::u16(frame_size - transport_at)}.write(header);
        wire::put16(header + wire::UdpHeader::checksum_offset, transport_sum(wire::protocol::udp).value());
        return frame();
    }

    /// From a new port each time.
    wire::Bytes syn() {
        ++port_;
        sent_ = 1;
        return segment({.flags = wire::tcp_flag::syn, .mss = 1460}, tcp_payload_at + 4);
    }

    wire::Bytes ack_of(wire::Bytes syn_ack) {
        received_ = wire::get32(&syn_ack[transport_at + 4]) + 1;
        return segment({.sequence = sent_, .acknowledgment = received_, .flags = wire::tcp_flag::ack});
    }

    /// Sets the size of the frames that `next_segment` gives.
    void prepare_segments(std::size_t frame_size) {
        segment({.flags = wire::tcp_flag::ack | wire::tcp_flag::psh}, frame_size);
        wire::put16(&frame_[transport_at + wire::TcpHeader::checksum_offset], 0);
        sum_without_numbers_ = transport_sum(wire::protocol::tcp);
    }

    /// It acknowledges the echo of the one before.
    [[gnu::flatten]] wire::Bytes next_segment() {
        std::byte* header = &frame_[transport_at];
        wire::put32(header + 4, sent_);
        wire::put32(header + 8, received_);
        wire::put16(header + wire::TcpHeader::checksum_offset,
                    Checksum{sum_without_numbers_}.add_number(sent_).add_number(received_).value());
        sent_ += detail::u32(size_ - tcp_payload_at);
        received_ += detail::u32(size_ - tcp_payload_at);
        return frame();
    }

    wire::Bytes reset() { return segment({.sequence = sent_, .flags = wire::tcp_flag::rst}); }

private:
    [[nodiscard]] wire::Bytes frame() const { return {frame_.data(), size_}; }

    /// Gives the place of the transport's header.
    std::byte* start(std::uint8_t protocol, std::size_t frame_size) {
        size_ = frame_size;
        std::fill_n(frame_.begin(), size_, std::byte{0x5A});
        wire::EthernetHeader{server_mac, client_mac, {}, wire::ethertype::ipv4}.write(frame_.data());
        wire::Ipv4Header{client_ip, server_ip, protocol, 64, 1, detail::u16(size_ - 14)}.write(&frame_[14]);
        return &frame_[transport_at];
    }

    [[nodiscard]] Checksum transport_sum(std::uint8_t protocol) const {
        const wire::Bytes transport = frame().subspan(transport_at);
        return wire::Ipv4Header{client_ip, server_ip, protocol}
            .pseudo_header(transport.size())
            .add(transport);
    }

    wire::Bytes segment(wire::TcpHeader header, std::size_t frame_size = tcp_payload_at) {
        header.source_port = port_;
        header.destination_port = echo_port;
        header.window = 5840;
        std::byte* at = start(wire::protocol::tcp, frame_size);
        header.write(at);
        wire::put16(at + wire::TcpHeader::checksum_offset, transport_sum(wire::protocol::tcp).value());
        return frame();
    }

    alignas(4) std::array<std::byte, 1514> frame_{};
    std::size_t size_ = 0;
    std::uint16_t port_ = 40000;
    wire::Sequence sent_ = 0;
    wire::Sequence received_ = 0;
    Checksum sum_without_numbers_;
};

}  // namespace pbufkit::bench
