// Everything but TCP: ARP, ICMP, UDP and fragments.
#pragma once

#include "lwip/model/reassembly_model.hpp"

namespace pbufkit::app::lwip {

class DatagramModel {
public:
    DatagramModel(Script& script, const Target& target);

    void on_received(StepId step, const netif::Headers& headers);
    void on_sent(const netif::Frame& frame, const netif::Headers& headers);
    void expire();

    /// The most pool buffers that one whole datagram took in fragments.
    [[nodiscard]] std::size_t largest_reassembled() const { return largest_reassembled_; }

private:
    struct Request {
        StepId step = 0;
        ReassemblyModel::Whole datagram;
    };

    std::optional<Request> take_request(const Flow& flow, std::size_t length);
    void send_datagram(const netif::Headers& headers, std::size_t length);

    Script& script_;
    const Target& target_;
    ReassemblyModel limited_;
    ReassemblyModel unlimited_;
    std::deque<Request> requests_;  // Lately received, and perhaps yet to be sent back.
    Flow sending_flow_;
    std::uint8_t sending_icmp_type_ = 0;
    std::size_t sending_fragments_ = 0;
    std::size_t largest_reassembled_ = 0;
};

}  // namespace pbufkit::app::lwip
