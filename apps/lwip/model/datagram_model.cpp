#include "lwip/model/datagram_model.hpp"

namespace pbufkit::app::lwip {
namespace {

constexpr std::size_t requests_remembered = 256;
constexpr std::size_t arp_frame_size = 42;
constexpr std::size_t headers_on_wire = 34;
constexpr std::uint8_t echo_reply = 0;

constexpr Bounds within_limits = bound::floor | bound::estimate;
constexpr Bounds without_limits = bound::cautious | bound::ceiling;

}  // namespace

DatagramModel::DatagramModel(Script& script, const Target& target)
    : script_(script),
      target_(target),
      limited_(script, target, within_limits, true),
      unlimited_(script, target, without_limits, false) {
    // lwIP announces its address when the link comes up.
    script_.send(script_.add_step({}), bound::all,
                 target_.ram_pbuf(target_.link_room, wire::ArpMessage::size), 0);
}

void DatagramModel::expire() {
    limited_.expire();
    unlimited_.expire();
}

void DatagramModel::on_received(StepId step, const netif::Headers& headers) {
    std::optional<ReassemblyModel::Whole> whole{{headers.transport_length, headers.flow()}};
    if (headers.ip->is_fragment()) {
        if (const auto kept = limited_.add(step, headers)) {
            for (const BlockName buffer : kept->buffers) script_.release(step, within_limits, buffer);
        }
        whole = unlimited_.add(step, headers);
        if (!whole) return;
        for (const BlockName buffer : whole->buffers) script_.release(step, without_limits, buffer);
        largest_reassembled_ = std::max(largest_reassembled_, whole->buffers.size());
    } else {
        for (std::uint32_t i = 0; i < script_[step].buffers; ++i) {
            whole->buffers.push_back(script_[step].first_buffer + i);
        }
    }
    if (requests_.size() == requests_remembered) requests_.pop_front();
    requests_.push_back({step, std::move(*whole)});
}

/// Requests are answered in order, so those before the one that matches got no answer.
std::optional<DatagramModel::Request> DatagramModel::take_request(const Flow& flow, std::size_t length) {
    const auto found = std::find_if(requests_.begin(), requests_.end(), [&](const Request& request) {
        return request.datagram.flow == flow && request.datagram.length == length;
    });
    if (found == requests_.end()) return std::nullopt;
    Request request = std::move(*found);
    requests_.erase(requests_.begin(), found + 1);
    return request;
}

/// An echo reply goes out in the request's buffers. A UDP reply of just the request's length is taken to do
/// the same, except in the ceiling. Anything else comes from the heap.
void DatagramModel::send_datagram(const netif::Headers& headers, std::size_t length) {
    const bool is_udp = headers.ip->protocol == wire::protocol::udp;
    const bool is_echo_reply =
        headers.ip->protocol == wire::protocol::icmp && sending_icmp_type_ == echo_reply;
    const std::optional<Request> request =
        is_udp || is_echo_reply ? take_request(sending_flow_, length) : std::nullopt;
    const StepId step = request ? request->step : script_.add_step(sending_flow_);
    const std::uint8_t from_heap = is_echo_reply ? 0
                                   : request     ? bound::ceiling
                                   : is_udp      ? bound::all & ~bound::floor
                                                 : bound::all;
    const BlockName block = script_.new_block();
    const std::size_t size =
        is_udp ? target_.ram_pbuf(target_.transport_room, length - std::min(length, wire::UdpHeader::size))
               : target_.ram_pbuf(target_.ip_room, length);
    script_.allocate(step, from_heap, block, Resource::heap, Holder::tx_queue, size);

    const std::size_t fragment = length / sending_fragments_;
    const std::size_t fragment_pbuf = target_.ram_pbuf(
        target_.link_room, wire::Ipv4Header::min_size + (target_.single_pbuf ? fragment : 0));
    for (std::size_t i = 0; sending_fragments_ > 1 && i < sending_fragments_; ++i) {
        script_.send(step, bound::all, fragment_pbuf, headers_on_wire + fragment);
    }
    script_.transmit(step, bound::all, block, sending_fragments_ > 1 ? 0 : headers_on_wire + length);
    if (!request) return;
    for (const BlockName buffer : request->datagram.buffers) script_.transmit(step, bound::all, buffer, 0);
}

void DatagramModel::on_sent(const netif::Frame& frame, const netif::Headers& headers) {
    if (headers.arp(frame)) {
        const std::size_t size = target_.ram_pbuf(target_.link_room, wire::ArpMessage::size);
        return script_.send(script_.add_step({}), bound::all, size, arp_frame_size);
    }
    if (!headers.ip) return;
    if (headers.ip->fragment_offset == 0) {
        sending_flow_ = headers.flow(true);
        sending_icmp_type_ =
            headers.transport_at < frame.bytes.size() ? wire::get8(&frame.bytes[headers.transport_at]) : 0;
        sending_fragments_ = 0;
    }
    sending_fragments_ = std::min<std::size_t>(sending_fragments_ + 1, 1024);
    if (headers.ip->more_fragments) return;
    send_datagram(headers, headers.ip->fragment_offset + headers.transport_length);
    sending_fragments_ = 0;
}

}  // namespace pbufkit::app::lwip
