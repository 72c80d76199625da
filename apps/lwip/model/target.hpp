#pragma once

#include "lwip/options/options.hpp"

namespace pbufkit::app::lwip {

enum class Writes : std::uint8_t { copy, no_copy };

/// The lwIP build that is modelled, and what it asks of the heap for each kind of packet.
struct Target {
    Target(const Options& options, Writes kind_of_writes);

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
    Time time_wait;
    bool has_tcp;
    bool queues_out_of_order;
    bool single_pbuf;
};

}  // namespace pbufkit::app::lwip
