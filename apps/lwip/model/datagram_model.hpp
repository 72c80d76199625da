// Everything but TCP: ARP, ICMP, UDP and fragments.
#pragma once

#include "model/reassembly_model.hpp"
#include "model/udp_ports.hpp"

namespace pbufkit::app::lwip {

class DatagramModel {
public:
    DatagramModel(Script& script, const Target& target, Observed& observed);

    void on_received(StepId step, const netif::Headers& headers);
    void on_sent(const netif::Frame& frame, const netif::Headers& headers);
    void expire();
    void finish() { ports_.finish(); }

    /// The most pool buffers that one whole datagram took in fragments.
    [[nodiscard]] std::size_t largest_reassembled() const { return largest_reassembled_; }

private:
    struct Request {
        StepId step = 0;
        ReassemblyModel::Whole datagram;
    };

    struct Reassembly {
        Reassembly(Script& script, const Target& target, Time age);

        ReassemblyModel limited;
        ReassemblyModel unlimited;
    };

    std::optional<ReassemblyModel::Whole> reassemble(StepId step, const netif::Headers& headers);
    std::optional<Request> take_request(const Flow& flow, std::size_t length);
    [[nodiscard]] Bounds from_heap(const netif::Headers& headers, bool has_request) const;
    void send_fragments(StepId step, const netif::Headers& headers, std::size_t length);
    void send_datagram(const netif::Headers& headers, std::size_t length);

    Script& script_;
    const Target& target_;
    Observed& observed_;
    UdpPorts ports_;
    std::array<Reassembly, 2> families_;
    std::deque<Request> requests_;  // Lately received, and perhaps yet to be sent back.
    Flow sending_flow_;
    std::optional<std::uint8_t> sending_icmp_type_;
    std::size_t sending_fragments_ = 0;
    std::size_t largest_reassembled_ = 0;
};

}  // namespace pbufkit::app::lwip
