#include "model/datagram_model.hpp"

#include "model/icmp_types.hpp"

namespace pbufkit::app::lwip {
namespace {

constexpr std::size_t requests_remembered = 256;
constexpr std::size_t arp_frame_size = 42;
constexpr std::uint16_t dhcp_client_port = 68;

constexpr Bounds within_limits = bound::floor | bound::estimate;
constexpr Bounds without_limits = bound::cautious | bound::ceiling;

}  // namespace

DatagramModel::Reassembly::Reassembly(Script& script, const Target& target, Time age)
    : limited(script, target, within_limits, true, age),
      unlimited(script, target, without_limits, false, age) {}

DatagramModel::DatagramModel(Script& script, const Target& target, Observed& observed)
    : script_(script),
      target_(target),
      observed_(observed),
      ports_(script, target, observed),
      families_{{{script, target, target.reassembly_age}, {script, target, target.reassembly_age6}}} {
    // lwIP announces its address when the link comes up.
    script_.send(script_.add_step({}), bound::all,
                 target_.ram_pbuf(target_.link_room, wire::ArpMessage::size), 0);
}

void DatagramModel::expire() {
    for (Reassembly& family : families_) {
        family.limited.expire();
        family.unlimited.expire();
    }
}

std::optional<ReassemblyModel::Whole> DatagramModel::reassemble(StepId step, const netif::Headers& headers) {
    Reassembly& family = families_[headers.ip ? 0 : 1];
    if (const auto kept = family.limited.add(step, headers)) {
        for (const BlockName buffer : kept->buffers) script_.release(step, within_limits, buffer);
    }
    std::optional<ReassemblyModel::Whole> whole = family.unlimited.add(step, headers);
    if (!whole) return whole;
    for (const BlockName buffer : whole->buffers) script_.release(step, without_limits, buffer);
    largest_reassembled_ = std::max(largest_reassembled_, whole->buffers.size());
    return whole;
}

void DatagramModel::on_received(StepId step, const netif::Headers& headers) {
    std::optional<ReassemblyModel::Whole> whole{{headers.transport_length, headers.flow()}};
    if (headers.fragment.is_part()) {
        whole = reassemble(step, headers);
        if (!whole) return;
    } else {
        for (std::uint32_t i = 0; i < script_[step].buffers; ++i) {
            whole->buffers.push_back(script_[step].first_buffer + i);
        }
    }
    if (whole->flow.protocol == wire::protocol::udp && !headers.ethernet->destination.is_group() &&
        whole->flow.local_port != dhcp_client_port) {
        ports_.on_received(step, whole->flow, whole->buffers);
    }
    const bool needs_copy = whole->flow.protocol == wire::protocol::icmp6 ||
                            (whole->flow.protocol == wire::protocol::icmp && target_.rx_buffers != 0);
    if (needs_copy && !headers.ethernet->destination.is_group()) {
        observed_.largest_ping_copy =
            std::max(observed_.largest_ping_copy, target_.ram_pbuf(target_.ip_room, whole->length));
    }
    if (requests_.size() == requests_remembered) requests_.pop_front();
    requests_.push_back({step, std::move(*whole)});
}

/// Requests are answered in order, so those before the one that matches got no answer.
std::optional<DatagramModel::Request> DatagramModel::take_request(const Flow& flow, std::size_t length) {
    const auto found = std::ranges::find_if(requests_, [&](const Request& request) {
        return request.datagram.flow == flow && request.datagram.length == length;
    });
    if (found == requests_.end()) return std::nullopt;
    Request request = std::move(*found);
    requests_.erase(requests_.begin(), found + 1);
    return request;
}

/// The bounds under which a datagram's data takes heap. An IPv4 echo reply goes out in the request's buffers,
/// unless those are the driver's own, which have no room in front. A UDP reply of just the request's length
/// is taken to do the same, except in the ceiling. A socket only refers to its caller's data, but a firmware
/// that has sockets may use the other APIs too.
Bounds DatagramModel::from_heap(const netif::Headers& headers, bool has_request) const {
    if (headers.protocol != wire::protocol::udp) {
        const bool is_in_place =
            headers.ip && target_.rx_buffers == 0 && sending_icmp_type_ == IcmpTypes{}.echo_reply;
        return is_in_place ? 0 : bound::all;
    }
    if (target_.single_pbuf && target_.has_netconns) return bound::all & ~bound::floor;
    if (has_request) return bound::ceiling;
    return target_.has_netconns ? without_limits : bound::all & ~bound::floor;
}

void DatagramModel::send_fragments(StepId step, const netif::Headers& headers, std::size_t length) {
    const std::size_t each = length / sending_fragments_;
    const std::size_t ip_header = headers.transport_at - headers.ethernet->size();
    const std::size_t size =
        target_.ram_pbuf(target_.link_room, ip_header + (target_.single_pbuf ? each : 0));
    for (std::size_t i = 0; i < sending_fragments_; ++i)
        script_.send(step, bound::all, size, headers.transport_at + each);
}

void DatagramModel::send_datagram(const netif::Headers& headers, std::size_t length) {
    const bool is_udp = headers.protocol == wire::protocol::udp;
    const bool is_echo_reply = sending_icmp_type_ == icmp_types(headers).echo_reply;
    const std::optional<Request> request =
        is_udp || is_echo_reply ? take_request(sending_flow_, length) : std::nullopt;
    const StepId step = request ? request->step : script_.add_step(sending_flow_);
    const Bounds copied = from_heap(headers, request.has_value());
    const BlockName block = script_.new_block();
    const std::size_t size =
        is_udp ? target_.ram_pbuf(target_.transport_room, length - std::min(length, wire::UdpHeader::size))
               : target_.ram_pbuf(target_.ip_room, length);
    script_.allocate(step, copied, block, Resource::heap, Holder::tx_queue, size);
    if (is_udp && (!request || target_.rx_buffers != 0)) {  // Data that is not copied gets a header in front.
        script_.allocate(step, bound::likely & ~copied, block, Resource::heap, Holder::tx_queue,
                         target_.ram_pbuf(target_.ip_room, wire::UdpHeader::size));
    }
    if ((copied & bound::cautious) != 0) {
        observed_.largest_datagram_block = std::max(observed_.largest_datagram_block, size);
        ++observed_.datagrams_made;
    }

    if (sending_fragments_ > 1) send_fragments(step, headers, length);
    script_.transmit(step, bound::all, block, sending_fragments_ > 1 ? 0 : headers.transport_at + length);
    if (is_udp) ports_.on_sent(sending_flow_);
    if (!request) return;
    for (const BlockName buffer : request->datagram.buffers) script_.transmit(step, bound::all, buffer, 0);
}

void DatagramModel::on_sent(const netif::Frame& frame, const netif::Headers& headers) {
    if (headers.arp(frame)) {
        const std::size_t size = target_.ram_pbuf(target_.link_room, wire::ArpMessage::size);
        return script_.send(script_.add_step({}), bound::all, size, arp_frame_size);
    }
    if (!headers.is_ip()) return;
    if (headers.fragment.offset == 0) {
        sending_flow_ = headers.flow(true);
        sending_icmp_type_ = headers.icmp_type(frame);
        sending_fragments_ = 0;
        // A host that does not forward says "time exceeded" only of reassembly.
        if (sending_icmp_type_ == icmp_types(headers).time_exceeded)
            observed_.note(Sign::reassembly_timeout, script_.frame());
    }
    sending_fragments_ = std::min<std::size_t>(sending_fragments_ + 1, 1024);
    if (headers.fragment.more_fragments) return;
    send_datagram(headers, headers.fragment.offset + headers.transport_length);
    sending_fragments_ = 0;
}

}  // namespace pbufkit::app::lwip
