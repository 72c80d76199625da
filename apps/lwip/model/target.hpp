#pragma once

#include "options/options.hpp"
#include "pbufkit/netif/frame.hpp"

namespace pbufkit::app::lwip {

enum class Writes : std::uint8_t { copy, no_copy, either };

/// What the options do not say of a firmware.
struct Firmware {
    Writes writes = Writes::either;
    std::size_t rx_buffers = 0;  ///< In a pool of the driver's own; 0 if it uses PBUF_POOL.
    std::size_t tx_ring = 0;
};

/// What a buffer of a driver's own pool holds: a whole frame, rounded up for DMA.
inline constexpr std::size_t rx_buffer_size = 1536;

/// The lwIP build that is modelled, and what it asks of the heap for each kind of packet.
struct Target {
    Target(const Options& options, const Firmware& firmware);

    [[nodiscard]] std::size_t aligned(std::size_t size) const { return detail::align_up(size, alignment); }
    /// A `PBUF_RAM` of `length` bytes with `room` in front.
    [[nodiscard]] std::size_t ram_pbuf(std::size_t room, std::size_t length) const {
        return aligned(sizeof(detail::Segment)) + aligned(room) + aligned(length);
    }
    [[nodiscard]] std::size_t tcp_pbuf(std::size_t length) const { return ram_pbuf(transport_room, length); }
    [[nodiscard]] std::size_t buffers_for(std::size_t frame_length) const {
        return std::max<std::size_t>(detail::divide_up(frame_length + padding, buffer_size), 1);
    }

    Writes writes;
    std::size_t rx_buffers;
    std::size_t tx_ring;
    std::size_t alignment;
    std::size_t heap_size;
    std::size_t buffer_size;
    std::size_t padding;
    std::size_t link_room;
    std::size_t ip_room;
    std::size_t transport_room;
    std::size_t mss;
    std::size_t window;
    std::size_t send_buffer;
    std::size_t queue_length;
    std::size_t oversize;
    std::size_t reassembly_datagrams;
    std::size_t reassembly_buffers;
    Time reassembly_age;
    Time reassembly_age6;
    Time time_wait;
    bool has_tcp;
    bool queues_out_of_order;
    bool single_pbuf;
    bool has_netconns;
    bool has_ipv6;
    /// How many frames can wait for the tcpip thread, segments for a TCP reader, and datagrams for a UDP
    /// reader. `SIZE_MAX` where nothing limits that.
    std::size_t input_queue;
    std::size_t tcp_mailbox;
    std::size_t udp_queue;
};

}  // namespace pbufkit::app::lwip
