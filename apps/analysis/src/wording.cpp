#include "analysis/wording.hpp"

#include <fmt/format.h>

namespace pbufkit::app {

const ResourceWords& words_for(const Snapshot& snapshot) {
    static const std::array<ResourceWords, detail::resource_count> words{{
        {name(Resource::heap), "the heap", "byte", "heap-size"},
        {name(Resource::pbuf_pool), "the pbuf pool", "buffer", "pool-size"},
        {name(Resource::descriptors), "the descriptor pool", "descriptor", "descriptors"},
        {name(Resource::references), "the reference pool", "reference", "references"},
        {name(Resource::tcp_pcb), "the TCP connection table", "control block", "tcp-connections"},
        {name(Resource::tcp_seg), "the TCP segment pool", "segment", "tcp-segments"},
        {name(Resource::reassdata), "the reassembly table", "datagram", "reassembly-datagrams"},
        {name(Resource::fragments), "reassembly's share of the pool", "fragment", "reassembly-buffers"},
    }};
    return snapshot.words ? *snapshot.words : words.at(static_cast<std::size_t>(snapshot.resource));
}

std::string_view describe(Holder holder) {
    switch (holder) {
        case Holder::application: return "the application";
        case Holder::rx_ring: return "the driver's receive ring";
        case Holder::rx_queue: return "frames waiting for the processor";
        case Holder::stack: return "the frame being handled";
        case Holder::tx_queue: return "frames waiting for the wire";
        case Holder::arp_queue: return "packets waiting for an ARP reply";
        case Holder::reassembly: return "fragments waiting for the rest of their datagram";
        case Holder::echo_queue: return "datagrams waiting for the application";
        case Holder::tcp_unread: return "TCP data that the application has not read";
        case Holder::tcp_out_of_order: return "TCP data waiting for a lost segment";
        case Holder::tcp_unsent: return "TCP data written but not yet sent";
        case Holder::tcp_unacked: return "TCP data sent but not yet acknowledged";
        case Holder::tcp_half_open: return "connections in their handshake";
        case Holder::tcp_connection: return "open connections";
        case Holder::tcp_time_wait: return "closed connections in TIME_WAIT";
        case Holder::neighbour_queue: return "packets waiting for a neighbour advertisement";
        case Holder::mailbox: return "packets waiting in a mailbox for their thread";
        case Holder::loopback_queue: return "packets waiting in a loopback interface";
        case Holder::call_stack: return "blocks that only a stack or a register points to";
        case Holder::leaked: return "blocks that nothing points to";
        case Holder::unknown: return "blocks whose holder the evidence does not show";
    }
    return {};
}

std::string describe_rate(double rate) {
    if (rate >= 999.5e6) return fmt::format("{:.3g} Gbit/s", rate / 1e9);
    return rate >= 999.5e3 ? fmt::format("{:.3g} Mbit/s", rate / 1e6)
                           : fmt::format("{:.3g} kbit/s", rate / 1e3);
}

}  // namespace pbufkit::app
