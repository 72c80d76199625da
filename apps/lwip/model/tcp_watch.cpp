#include "model/tcp_watch.hpp"

namespace pbufkit::app::lwip {
namespace {

using namespace std::chrono_literals;

/// Peers repeat a SYN after a second.
constexpr Time syn_patience = 900ms;
/// lwIP resets a connection that it cannot take within a round trip.
constexpr Time straight_after = 1s;
/// After a write has failed with nothing in flight, only the poll timer tries again. That ticks every 500 ms,
/// so the wait is seldom shorter than this.
constexpr Time shortest_stall = 200ms;
/// Longer than an application that is merely busy keeps its peer waiting.
constexpr Time for_good = 2s;

}  // namespace

TcpWatch::TcpWatch(TcpHistory& history, const Flow& flow) : history_(history), flow_(flow), opened_(mark()) {
    history_.observed.on_opening(now());
}

void TcpWatch::on_peer_syn() {
    if (waiting_syn_) history_.observed.note(Sign::unanswered_syn, waiting_syn_->frame);
    waiting_syn_ = opened_ = mark();
    history_.observed.on_question(now(), opened_.frame);
}

void TcpWatch::on_peer_data() {
    if (!first_request_) first_request_ = mark();
    last_peer_data_ = now();
    history_.observed.on_question(now(), history_.script.frame());
}

void TcpWatch::on_device_syn(bool is_answer) {
    waiting_syn_.reset();
    is_server_ = is_answer;
    PortsSeen& ports = history_.observed.ports;
    if (is_answer) {
        ports.tcp.insert(flow_.local_port);
    } else {
        ports.of_servers.insert(flow_.remote_port);
    }
}

void TcpWatch::on_device_reset(bool was_established, Position sent) {
    waiting_syn_.reset();
    if (!is_server_ || !was_established || sent != 0 || now() - opened_.time > straight_after) return;
    history_.observed.note(Sign::reset_after_handshake, history_.script.frame());
    history_.observed.on_refusal(now());
}

/// An echo whose peer does not read must shut its own window too, and is not to blame.
void TcpWatch::on_device_window(Position window, bool is_held_back_by_peer) {
    if (window >= mss() / 2 || is_held_back_by_peer) {
        shut_since_.reset();
    } else if (!shut_since_) {
        shut_since_ = mark();
    }
}

void TcpWatch::on_device_data(const Moment& last, Position begin, Position end) {
    Observed& observed = history_.observed;
    const Time ready_since =
        begin == 0 && first_request_ ? last_peer_data_ : std::max(idle_since_, last_peer_data_);
    const bool is_full = end - begin >= mss() - mss() / 8;  // Options and IPv6 take a little off.
    if (is_full && last.acked >= begin && now() - shortest_stall >= ready_since &&
        least_peer_window_ >= mss()) {
        observed.note(Sign::sender_stalls, history_.script.frame());
    }
    idle_since_ = never;
    largest_flight_ = std::max(largest_flight_, end - last.acked);
    least_peer_window_ = std::min(least_peer_window_, last.peer_window);
    observed.largest_flight = std::max(observed.largest_flight, static_cast<std::size_t>(largest_flight_));
    observed.only_port_80_sends &= flow_.local_port == 80;
    // Small writes that gather while the peer is away fill segments too, but never more than one send buffer.
    in_full_segments_ += is_full ? end - begin : 0;
    if (in_full_segments_ > static_cast<Position>(history_.target.send_buffer) && !is_finished_ &&
        !std::exchange(is_bulk_sender_, true)) {
        observed.bulk_senders.raise();
    }
}

void TcpWatch::finish(Position sent, Position received) {
    if (std::exchange(is_finished_, true)) return;
    Observed& observed = history_.observed;
    --observed.connections.now;
    observed.bulk_senders.now -= is_bulk_sender_ ? 1 : 0;
    if (waiting_syn_ && now() - waiting_syn_->time > syn_patience) {
        observed.note(Sign::unanswered_syn, waiting_syn_->frame);
    }
    if (shut_since_ && now() - shut_since_->time >= for_good) {
        observed.note(Sign::window_stays_shut, shut_since_->frame);
    }
    if (is_server_ && first_request_ && sent == 0 && received <= mss() &&
        now() - last_peer_data_ >= for_good) {
        observed.note(Sign::unanswered_request, first_request_->frame);
    }
    const Position allowed = std::min(static_cast<Position>(history_.target.send_buffer), least_peer_window_);
    if (is_bulk_sender_ && largest_flight_ + mss() <= allowed)
        observed.note(Sign::window_not_filled, opened_.frame);
}

}  // namespace pbufkit::app::lwip
