#include "advice/sizing.hpp"

namespace pbufkit::app::lwip {
namespace {

/// A thread's turn can come late. These many frames were seen to gather meanwhile, beyond those in the model.
constexpr std::size_t frames_for_scheduling = 2;

class Demand {
public:
    Demand(const Case& facts, Health health)
        : facts_(facts), observed_(facts.observed), is_starved_(health == Health::starved) {}

    [[nodiscard]] std::optional<Arithmetic> of(std::string_view option) const {
        if (option == memp::heap.option) return heap();
        if (option == facts_.receive_pool()) return larger(buffers_for_traffic(), buffers_for_windows());
        if (option == memp::tcp_pcb.option || option == "DEFAULT_ACCEPTMBOX_SIZE") return connections();
        if (option == memp::netconn.option)
            return connections().add(facts_.servers(), "for listeners and UDP sockets");
        if (option == memp::tcp_seg.option) return segments();
        if (option == memp::pbuf.option) return references();
        if (option == memp::reassdata.option)
            return Arithmetic(facts_.worst(Resource::reassdata), "datagrams were in reassembly at once");
        if (option == "IP_REASS_MAX_PBUFS")
            return Arithmetic(facts_.worst(Resource::fragments), "buffers held fragments at once");
        if (option == memp::netbuf.option || option == "DEFAULT_UDP_RECVMBOX_SIZE") return datagrams(option);
        if (option == memp::tcpip_msg_inpkt.option || option == "TCPIP_MBOX_SIZE") {
            return Arithmetic(facts_.followed.worst_input.longest, "frames may have waited at once")
                .add(frames_for_scheduling, "for a slower turn");
        }
        if (option == "DEFAULT_TCP_RECVMBOX_SIZE") return unread_segments();
        return std::nullopt;
    }

private:
    [[nodiscard]] std::size_t senders() const {
        const bool sends = observed_.largest_flight != 0 || observed_.has(Sign::unanswered_request);
        return is_starved_ && sends ? facts_.wanted_connections() : observed_.bulk_senders.peak;
    }

    /// A sender's next write can begin a segment before its oldest is acknowledged. A driver that reclaims
    /// late still has the last packets when the next are made.
    [[nodiscard]] Arithmetic heap() const {
        const std::vector<Application>& all = facts_.applications;
        const std::size_t busy = facts_.target.writes == Writes::no_copy ? 0 : senders();
        const std::size_t packet =
            std::max(facts_.block(observed_.largest_datagram_block), busy == 0 ? 0 : facts_.segment_bytes());
        Arithmetic buffers(busy * facts_.send_buffer_bytes(),
                           "bytes for " + plural(busy, "full send buffer"));
        buffers.add(busy * facts_.segment_bytes(), "for segments that are partly acknowledged");
        Arithmetic traffic(facts_.need(facts_.followed.cautious, Resource::heap), "bytes at the peak");
        traffic.add(traffic.value() / 4, "for holes");
        return larger(traffic, buffers)
            .add(facts_.target.tx_ring * packet, "for packets that the transmit ring keeps")
            .add(std::max({facts_.largest_message(), facts_.block(observed_.largest_ping_copy), full_packet}),
                 "for one more packet")
            .add(total_of(all, &Application::kept), "kept by " + names_of(all, &Application::kept))
            .add(total_of(all, &Application::per_connection) * facts_.wanted_connections(),
                 "for the connections of " + names_of(all, &Application::per_connection));
    }

    [[nodiscard]] Arithmetic buffers_for_traffic() const {
        const bool has_threads = !facts_.options.is_on("NO_SYS");
        const std::size_t frame = facts_.buffers_per_frame();
        const std::size_t bursts = facts_.target.has_netconns ? observed_.burst.buffers : 0;
        // A peer acknowledges every second segment, and a thread that sends a burst does not read meanwhile.
        return Arithmetic(facts_.worst(Resource::pbuf_pool), "buffers at the worst peak")
            .at_least(facts_.ring() + std::max(observed_.backlog.buffers, bursts),
                      "as datagrams wait for their reader")
            .add(has_threads ? senders() * facts_.send_segments() / 4 : 0,
                 "for ACKs that come during a burst")
            .add(has_threads ? frames_for_scheduling * frame : frame, "for frames that come meanwhile");
    }

    [[nodiscard]] Arithmetic buffers_for_windows() const {
        const bool receives = is_starved_ && observed_.largest_peer_flight > facts_.target.mss;
        const std::size_t windows = receives ? facts_.wanted_connections() : 0;
        return Arithmetic(windows * facts_.window_buffers(), "buffers for " + plural(windows, "full window"))
            .add(windows * facts_.window_buffers() / 2, "as peers send short segments too")
            .add(facts_.ring(), "in the driver's ring")
            .add(facts_.buffers_per_frame(), "for the next frame");
    }

    [[nodiscard]] Arithmetic connections() const {
        const std::size_t wanted = facts_.wanted_connections();
        return Arithmetic(wanted, "connected at once")
            .add(wanted == 0 ? 0 : 1 + wanted / 4, "for clients that come before others have left");
    }

    [[nodiscard]] std::size_t segments_in_use() const {
        const std::size_t each = is_starved_ ? facts_.target.queue_length : facts_.send_segments() + 1;
        return std::max(facts_.worst(Resource::tcp_seg), senders() * each);
    }

    /// The next loss may hit the first segment of a full window, whatever the capture's losses hit.
    [[nodiscard]] Arithmetic segments() const {
        const std::size_t lossy = observed_.has(Sign::retransmission) ? facts_.wanted_connections() : 0;
        return Arithmetic(segments_in_use(), "at the worst peak")
            .at_least(lossy * facts_.window_segments(), "for whole windows behind a lost segment")
            .add(2 + facts_.wanted_connections(), "for SYNs and FINs");
    }

    /// A segment that is not copied may join a header and a body. A datagram from a socket takes one too.
    [[nodiscard]] Arithmetic references() const {
        const bool may_refer = facts_.target.writes != Writes::copy && senders() != 0;
        return Arithmetic(may_refer ? 2 * segments_in_use() : 0,
                          "for writes that do not copy, at two a segment")
            .add(2 + facts_.target.tx_ring, "for datagrams");
    }

    [[nodiscard]] Arithmetic datagrams(std::string_view option) const {
        const std::size_t waiting = observed_.backlog.datagrams;
        return Arithmetic(waiting, "datagrams waited for their answers at once")
            .add(waiting == 0 ? 0 : 2 + waiting / 4, "for a slower turn")
            .at_least(observed_.burst.datagrams, "as a whole burst may wait for its reader")
            .add(option == memp::netbuf.option ? facts_.wanted_connections() + 1 : 0,
                 "for a sender, and TCP readers that use netconn_recv()");
    }

    [[nodiscard]] Arithmetic unread_segments() const {
        return Arithmetic(2 * facts_.window_segments(),
                          "is two for each segment of the window, as peers send short ones too")
            .at_least(observed_.unread_segments + observed_.unread_segments / 4 + 2,
                      "a quarter more than may have waited for one reader");
    }

    const Case& facts_;
    const Observed& observed_;
    bool is_starved_;
};

}  // namespace

std::optional<Arithmetic> demand_for(const Case& facts, std::string_view option, Health health) {
    return Demand(facts, health).of(option);
}

}  // namespace pbufkit::app::lwip
