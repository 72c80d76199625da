#include <fmt/format.h>

#include "lwip/advice/recommend.hpp"
#include "lwip/options/defaults.hpp"
#include "lwip/options/rules.hpp"
#include "lwip/options/static_ram.hpp"

namespace pbufkit::app::lwip {
namespace {

/// Holes have been seen to put lwIP's highest address 17% above its `max`. This is nearly twice that.
constexpr std::size_t percent_for_holes = 30;
/// For traffic that the capture did not show: a 1514-byte frame with its pbuf and block header, rounded up.
constexpr std::size_t full_packet = 1664;
/// The cautious bound has such packets in it already, so it gets only the holes that were seen.
constexpr std::size_t cautious_percent_for_holes = 20;
/// ACKs, ARP replies and an application's state must fit beside full send buffers.
constexpr std::size_t spare_blocks = 512;
constexpr std::size_t heap_step = 256;
/// Where the transmit ring was not given: STM32Cube's, and most others'.
constexpr std::size_t usual_tx_ring = 4;
/// A thread's turn can come late. These many frames were seen to gather meanwhile, beyond those in the model.
constexpr std::size_t frames_for_scheduling = 2;

/// A driver that reclaims late still has the last segments when their ACK has made room for the next.
Arithmetic& add_kept_segments(const Case& facts, Arithmetic& heap) {
    const bool copies = facts.target.writes != Writes::no_copy;
    const std::size_t each = copies ? facts.segment_bytes() : facts.block(facts.target.tcp_pbuf(0));
    return heap.add(facts.observed.largest_flight == 0 ? 0 : facts.target.tx_ring * each,
                    "for segments that the transmit ring keeps");
}

Arithmetic heap_for_traffic(const Case& facts) {
    const std::size_t likely = facts.need(facts.followed.estimate, Resource::heap);
    const std::size_t cautious = facts.need(facts.followed.cautious, Resource::heap);
    Arithmetic usual(likely, "bytes at the likely peak");
    usual.add(likely * percent_for_holes / 100, "for holes").add(full_packet, "for one more packet");
    Arithmetic doubtful(cautious, "bytes with every doubtful write at its larger size");
    doubtful.add(cautious * cautious_percent_for_holes / 100, "for holes")
        .add(spare_blocks, "for small blocks");
    return larger(usual, add_kept_segments(facts, doubtful));
}

/// A sender's next write can begin a segment before its oldest is acknowledged, so a busy one has one more.
Arithmetic heap_for_send_buffers(const Case& facts, Health health, std::size_t control_blocks) {
    const std::size_t busy = facts.target.writes == Writes::no_copy ? 0
                             : health == Health::starved && (facts.observed.largest_flight != 0 ||
                                                             facts.observed.has(Sign::unanswered_request))
                                 ? facts.wanted_connections()
                                 : facts.observed.bulk_senders.peak;
    const std::size_t buffers =
        std::max(busy, facts.options.has_own_pools() ? least_send_buffers(control_blocks) : 1);
    // `options` counts 80 bytes for each segment's headers, which is more than they take with an alignment
    // of 1.
    const std::size_t each =
        std::max(facts.send_buffer_bytes(), facts.send_segments() * (facts.target.mss + 80));
    return Arithmetic(buffers * each, fmt::format("bytes for {} of {}", plural(buffers, "full send buffer"),
                                                  plural(facts.send_segments(), "segment")))
        .add(busy * facts.segment_bytes(), "for segments that are partly acknowledged")
        .add(spare_blocks, "for small blocks");
}

/// Sent TCP data stays on the heap until it is acknowledged anyway, so a driver's ring adds only to
/// datagrams.
Arithmetic heap_for_transmit_ring(const Case& facts) {
    const std::size_t ring = facts.target.tx_ring != 0 ? facts.target.tx_ring : usual_tx_ring;
    const std::size_t largest = facts.block(facts.observed.largest_datagram_block);
    const std::size_t fragments = std::max<std::size_t>(facts.observed.most_fragments_sent, 1);
    const std::size_t datagrams =
        std::min<std::uint64_t>(detail::divide_up(ring, fragments) + 1, facts.observed.datagrams_made);
    return Arithmetic(datagrams * largest, fmt::format("bytes for {} that a transmit ring of {} keeps",
                                                       plural(datagrams, "datagram"), ring))
        .add(spare_blocks, "for small blocks");
}

void add_applications(const Case& facts, Arithmetic& heap) {
    const std::vector<Application>& all = facts.applications;
    const auto largest = std::max_element(
        all.begin(), all.end(), [](const auto& a, const auto& b) { return a.per_message < b.per_message; });
    if (largest != all.end()) {
        const std::size_t beside = facts.need(facts.followed.cautious, Resource::heap) + spare_blocks;
        heap.at_least(beside + beside * cautious_percent_for_holes / 100 + largest->per_message,
                      fmt::format("so that a message of {} fits at the peak", largest->name));
    }
    heap.add(total_of(all, &Application::kept), "kept by " + names_of(all, &Application::kept));
    heap.add(total_of(all, &Application::per_connection) * facts.wanted_connections(),
             "for the connections of " + names_of(all, &Application::per_connection));
}

/// With MEMP_MEM_MALLOC, a window of frames and the control blocks come from the heap too.
std::size_t pools_on_heap(const Case& facts) {
    if (facts.options.has_own_pools()) return 0;
    constexpr std::size_t small_elements = 1024;
    const std::size_t buffers =
        facts.target.rx_buffers != 0 ? 0 : facts.window_buffers() + facts.buffers_per_frame();
    return buffers * facts.block(element_size(facts.options, "PBUF_POOL_SIZE")) + small_elements;
}

/// lwIP does not compile with less.
std::size_t least_pool_for_window(const Case& facts) {
    const std::size_t size = facts.options.count("PBUF_POOL_BUFSIZE");
    const std::size_t payload = size - std::min(size, header_allowance(facts.options));
    return facts.target.has_tcp && payload != 0 ? detail::divide_up(facts.target.window, payload) : 0;
}

std::size_t unexercised(const Case& facts, std::string_view option) {
    return std::min(facts.configured(option), default_of(option).value_or(SIZE_MAX));
}

/// Fragments that the capture did not have keep lwIP's default allowance, which needs a pool above it. That
/// is paid for only while heap and pool together stay below twice what one connection needs.
std::size_t pool_for_unseen_fragments(const Case& facts, std::size_t heap) {
    const std::size_t buffer = facts.target.buffer_size + sizeof(detail::Segment);
    const std::size_t one_connection =
        facts.send_buffer_bytes() + (facts.window_buffers() + facts.ring()) * buffer;
    const std::size_t affordable = 2 * one_connection - one_connection / 32;
    const std::size_t wanted = reassembly_queues(facts.options) * unexercised(facts, "IP_REASS_MAX_PBUFS") +
                               facts.ring() + facts.buffers_per_frame();
    return std::min(wanted, (affordable - std::min(affordable, heap)) / buffer);
}

Arithmetic buffers_for_traffic(const Case& facts) {
    const Observed& observed = facts.observed;
    const bool has_threads = !facts.options.is_on("NO_SYS");
    const std::size_t frame = facts.buffers_per_frame();
    Arithmetic buffers(facts.worst(Resource::pbuf_pool), "buffers at the worst peak");
    buffers.at_least(facts.ring() + observed.backlog.buffers, "as datagrams waited for their answers");
    if (facts.target.has_netconns) {
        buffers.at_least(facts.ring() + observed.burst.buffers,
                         "as a whole burst of datagrams may wait for its reader");
        const std::size_t readers =
            observed.largest_peer_flight > facts.target.mss ? facts.seen_connections() : 0;
        buffers.add(readers * frame, "that readers hold while they work");
    }
    // A peer acknowledges every second segment, and the thread that sends a burst does not read meanwhile.
    const std::size_t acks = has_threads ? observed.bulk_senders.peak * facts.send_segments() / 4 : 0;
    return buffers.add(acks, "for ACKs that come during a burst")
        .add(facts.target.tx_ring * std::min(observed.largest_reply_buffers, frame),
             "for replies that the transmit ring keeps")
        .add(has_threads ? frames_for_scheduling * frame : frame, "for frames that come meanwhile")
        .at_least(has_threads ? facts.ring() + facts.seen_connections() * (frame + 1) + frame : 0,
                  "for a request and an ACK of each connection");
}

}  // namespace

Arithmetic recommend_heap(const Case& facts, Health health, std::size_t control_blocks) {
    Arithmetic heap = larger(
        larger(heap_for_traffic(facts), heap_for_transmit_ring(facts)),
        heap_for_send_buffers(facts, health, control_blocks).add(pools_on_heap(facts), "for pool elements"));
    heap.at_least(facts.block(facts.observed.largest_ping_copy) + spare_blocks, "for the copy of a ping");
    add_applications(facts, heap);
    if (facts.options.is_on("LWIP_ALTCP_TLS")) {
        heap.at_least(facts.configured("MEM_SIZE"), "the configured size, as mbedTLS allocates here too");
    }
    return heap.round_up(heap_step);
}

Arithmetic recommend_receive_buffers(const Case& facts, Health health, std::size_t heap) {
    const std::size_t frame = facts.buffers_per_frame();
    Arithmetic one_window(facts.window_buffers(), "buffers for one full window");
    if (health == Health::starved && facts.observed.largest_peer_flight > facts.target.mss) {
        const std::size_t windows = facts.wanted_connections();
        one_window =
            Arithmetic(windows * facts.window_buffers(), "buffers for " + plural(windows, "full window"));
        one_window.add(one_window.value() / 2, "as peers send short segments too");
    }
    Arithmetic buffers =
        larger(buffers_for_traffic(facts),
               one_window.add(facts.ring(), "in the driver's ring").add(frame, "for the next frame"));
    const std::size_t queues = reassembly_queues(facts.options);
    buffers.at_least(facts.ring() + 2 * frame + 1, "so that two frames fit")
        .at_least(queues * std::max<std::size_t>(facts.worst(Resource::fragments), 1) + facts.ring() + frame,
                  "so that reassembly leaves room for a frame");
    if (facts.target.rx_buffers == 0)
        buffers.at_least(least_pool_for_window(facts), "which lwIP demands for TCP_WND");
    return buffers.at_least(pool_for_unseen_fragments(facts, heap), "to leave room for fragments");
}

Arithmetic recommend_unused_pool(const Case& facts) {
    Arithmetic buffers(
        unexercised(facts, "PBUF_POOL_SIZE"),
        "is the configured value or lwIP's default, whichever is less. The driver does not use this pool");
    return buffers.value() == 0
               ? buffers
               : buffers.at_least(least_pool_for_window(facts), "which lwIP demands for TCP_WND");
}

Arithmetic recommend_reassembly_buffers(const Case& facts, std::size_t receive_buffers) {
    const std::size_t spare =
        receive_buffers - std::min(receive_buffers, facts.ring() + facts.buffers_per_frame());
    return Arithmetic(unexercised(facts, "IP_REASS_MAX_PBUFS"),
                      "is the configured value or lwIP's default, whichever is less")
        .at_most(spare / std::max<std::size_t>(reassembly_queues(facts.options), 1),
                 "so that fragments leave room for a frame")
        .at_least(std::max<std::size_t>(facts.worst(Resource::fragments), 1),
                  "which the capture's fragments took");
}

}  // namespace pbufkit::app::lwip
