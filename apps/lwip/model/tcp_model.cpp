#include "model/tcp_model.hpp"

namespace pbufkit::app::lwip {
namespace {

TcpSegment segment_of(const netif::Frame& frame, const netif::Headers& headers) {
    TcpSegment segment{*headers.tcp, headers.tcp_payload(), frame.length,
                       headers.transport_at + headers.tcp->size};
    if (segment.has(wire::tcp_flag::syn)) {
        constexpr std::uint8_t window_scale_option = 3;
        const wire::Bytes options =
            frame.bytes.first(segment.headers).subspan(headers.transport_at + wire::TcpHeader::min_size);
        const wire::Bytes scale = wire::find_tcp_option(options, window_scale_option);
        if (scale.size() == 1) segment.window_scale = std::min<std::uint8_t>(wire::get8(scale.data()), 14);
    }
    return segment;
}

}  // namespace

TcpModel::TcpModel(Script& script, const Target& target, Observed& observed)
    : script_(script), target_(target), observed_(observed) {}

void TcpModel::remove(Entries::iterator entry) {
    older_than_capture_ += entry->second.connection.began_before_capture() ? 1 : 0;
    overran_options_ |= entry->second.connection.overran_options();
    entries_.erase(entry);
}

void TcpModel::schedule_check(Entries::iterator entry) {
    const Time expiry = entry->second.connection.expiry();
    if (expiry >= entry->second.check_at) return;
    entry->second.check_at = expiry;
    checks_.push({expiry, entry->first});
}

void TcpModel::add(const netif::Frame& frame, const netif::Headers& headers,
                   std::optional<StepId> received_in) {
    const TcpSegment segment = segment_of(frame, headers);
    const Flow flow = headers.flow(!received_in);
    const bool syn = segment.has(wire::tcp_flag::syn);
    auto entry = entries_.find(flow);
    if (entry != entries_.end() && syn && entry->second.connection.is_replaced_by(segment, !received_in)) {
        entry->second.connection.close(received_in ? *received_in : script_.add_step(flow));
        remove(std::exchange(entry, entries_.end()));
    }
    // A reset begins no connection, and neither does what trails one that has ended.
    const bool is_stray = segment.has(wire::tcp_flag::rst) || (!syn && ended_.find(flow) != nullptr);
    if (entry == entries_.end() && is_stray) {
        if (!received_in) {
            script_.send(script_.add_step(flow), bound::all, target_.tcp_pbuf(0), frame.length);
        }
        return;
    }
    if (entry == entries_.end()) entry = entries_.try_emplace(flow, script_, target_, observed_, flow).first;

    ConnectionModel& connection = entry->second.connection;
    if (received_in) {
        connection.on_received(*received_in, segment);
    } else {
        connection.on_sent(segment);
    }
    if (connection.is_over()) ended_.put(flow, true);
    connection.is_over() ? remove(entry) : schedule_check(entry);
}

void TcpModel::expire() {
    while (!checks_.empty() && checks_.top().time <= script_.now()) {
        const Check check = checks_.top();
        checks_.pop();
        const auto entry = entries_.find(check.flow);
        if (entry == entries_.end() || entry->second.check_at != check.time) continue;
        entry->second.check_at = never;
        if (entry->second.connection.expiry() > script_.now()) {
            schedule_check(entry);
        } else {
            entry->second.connection.close(script_.add_step(check.flow));
            remove(entry);
        }
    }
}

void TcpModel::finish() {
    while (!entries_.empty()) {
        entries_.begin()->second.connection.close(std::nullopt);
        remove(entries_.begin());
    }
}

}  // namespace pbufkit::app::lwip
