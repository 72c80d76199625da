#include "model/outage_watch.hpp"

#include "model/icmp_types.hpp"

namespace pbufkit::app::lwip {
namespace {

/// A link does not come back sooner, and a ping is answered long before.
constexpr Time shortest_outage = std::chrono::milliseconds{200};

}  // namespace

/// lwIP numbers all its IPv4 packets with one counter, so a gap shows that it sent what the capture lacks.
bool OutageWatch::skips_identification(const netif::Headers& headers) {
    if (!headers.ip) return false;
    const std::optional<std::uint16_t> last = std::exchange(identification_, headers.ip->identification);
    return last && static_cast<std::uint16_t>(headers.ip->identification - *last) > 1;
}

void OutageWatch::add(const netif::Frame& frame, const netif::Headers& headers, Time now,
                      std::uint64_t number) {
    // lwIP answers such a ping in the buffers that it came in, and so with no heap.
    const bool is_answered_in_place = headers.ip && !headers.fragment.is_part() && target_.rx_buffers == 0;
    const std::optional<std::uint8_t> type = headers.icmp_type(frame);
    if (!station_.sent(headers)) {
        if (is_answered_in_place && type == IcmpTypes{}.echo_request && station_.is_destination_of(headers))
            first_ping_ = std::min(first_ping_, now);
        return;
    }
    const bool is_echo_reply =
        type == icmp_types(headers).echo_reply;  // It has the request's identification.
    const bool lost_some = !is_echo_reply && skips_identification(headers);
    answers_pings_ |= is_echo_reply;
    if (answers_pings_ && first_ping_ <= now - shortest_outage) {
        observed_.on_outage(last_sent_ + 1, number);
    } else if (lost_some && headers.tcp && headers.tcp_payload() != 0) {
        observed_.on_outage(number, number);  // The pause before this segment was not the sender's.
    }
    last_sent_ = number;
    first_ping_ = never;
}

}  // namespace pbufkit::app::lwip
