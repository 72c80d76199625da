#include "model/probe_watch.hpp"

#include "model/icmp_types.hpp"

namespace pbufkit::app::lwip {
namespace {

/// Just under the second after which ping and ARP try again.
constexpr Time patience = std::chrono::milliseconds{900};

/// A capture that ends this long after a probe would have had its answer.
constexpr Time last_patience = std::chrono::milliseconds{150};

/// `size` bytes from `offset` in the ICMP message, or null if the capture lacks them.
const std::byte* field(const netif::Frame& frame, const netif::Headers& headers, std::size_t offset,
                       std::size_t size) {
    const std::size_t at = headers.transport_at + offset;
    return at + size <= frame.bytes.size() ? &frame.bytes[at] : nullptr;
}

std::uint32_t ping_number(const netif::Frame& frame, const netif::Headers& headers) {
    const std::byte* number = field(frame, headers, 4, 4);
    return number == nullptr ? 0 : wire::get32(number);
}

}  // namespace

void ProbeWatch::on_received(const netif::Frame& frame, const netif::Headers& headers, Time now,
                             std::uint64_t number) {
    const std::optional<wire::ArpMessage> arp = headers.arp(frame);
    const std::optional<std::uint8_t> type = headers.icmp_type(frame);
    const std::byte* target =
        headers.ip6 && type == wire::icmp6::neighbour_solicitation ? field(frame, headers, 8, 16) : nullptr;
    const bool asks_for_address =
        (arp && arp->operation != wire::ArpMessage::reply && arp->target == station_.address) ||
        (target != nullptr && station_.has(wire::get_ipv6(target)));
    const bool is_ping = type == icmp_types(headers).echo_request && station_.is_destination_of(headers);
    if (!asks_for_address && !is_ping) return;
    const Key key =
        is_ping ? Key{Sign::unanswered_ping, ping_number(frame, headers)} : Key{Sign::unanswered_arp, 0};
    oldest_first_.push_back({key, now, number});
    waiting_.emplace(key, number);
    // A firmware may be built to ignore pings.
    if (asks_for_address || answers_pings_) observed_.on_question(now, number);
}

void ProbeWatch::answer(const Key& key) {
    if (const auto oldest = waiting_.lower_bound(key); oldest != waiting_.end() && oldest->first == key) {
        waiting_.erase(oldest);
    }
    observed_.on_answer();
}

void ProbeWatch::on_sent(const netif::Frame& frame, const netif::Headers& headers) {
    const std::optional<wire::ArpMessage> arp = headers.arp(frame);
    const std::optional<std::uint8_t> type = headers.icmp_type(frame);
    if ((arp && arp->operation == wire::ArpMessage::reply) ||
        (headers.ip6 && type == wire::icmp6::neighbour_advertisement)) {
        answer({Sign::unanswered_arp, 0});
    } else if (type == icmp_types(headers).echo_reply) {
        answers_pings_ = true;
        answer({Sign::unanswered_ping, ping_number(frame, headers)});
    }
}

void ProbeWatch::expire(Time now) { give_up_before(now - patience); }

void ProbeWatch::finish(Time now) { give_up_before(now - last_patience); }

void ProbeWatch::give_up_before(Time limit) {
    for (; !oldest_first_.empty() && oldest_first_.front().time < limit; oldest_first_.pop_front()) {
        const Probe& probe = oldest_first_.front();
        const auto oldest = waiting_.lower_bound(probe.key);
        if (oldest == waiting_.end() || oldest->first != probe.key || oldest->second != probe.frame) continue;
        observed_.note(probe.key.first, probe.frame);
        waiting_.erase(oldest);
    }
}

}  // namespace pbufkit::app::lwip
