#include "model/tcp_connection_model.hpp"

namespace pbufkit::app::lwip {
namespace {

namespace flag = wire::tcp_flag;
using namespace std::chrono_literals;

constexpr std::size_t moments_remembered = 256;
/// A frame sent longer than this after the last one received was not its effect, but a timer's.
constexpr Time longest_reaction = 15ms;
/// A device that has not acknowledged a frame for this long has dropped it, and is not merely behind.
constexpr Time longest_backlog = 100ms;
/// lwIP's TCP_SYN_RCVD_TIMEOUT and TCP_FIN_WAIT_TIMEOUT.
constexpr Time handshake_timeout = 20s;
constexpr Time fin_wait_timeout = 20s;
/// Twice TCP_MSL, after which lwIP gives up on a FIN that is not acknowledged.
constexpr Time last_ack_timeout = 120s;
/// TCP_MAXRTX retransmissions with their back-off come at shorter intervals than this, so the sender has
/// given up.
constexpr Time retransmission_silence = 10min;

}  // namespace

Moment& ConnectionModel::add_moment(StepId step) {
    std::deque<Moment>& moments = history_.moments;
    if (moments.size() == moments_remembered) moments.pop_front();
    moments.push_back(moments.empty() ? Moment{.peer_window = UINT16_MAX} : moments.back());
    moments.back().step = step;
    moments.back().congestion_window = send_.proven_window();
    moments.back().time = last_seen_ = history_.script.now();
    return moments.back();
}

void ConnectionModel::on_acknowledgment(Moment& moment, std::uint32_t number) {
    const Position acked = ours_.position_of(number, moment.acked);
    if (acked > moment.acked && acked >= send_.sent()) watch_.on_all_acknowledged();
    moment.acked = std::max(moment.acked, acked);
    if (acked < 0) return;
    send_.on_acknowledged(moment.step, acked);
    if (!std::exchange(established_, true)) {
        history_.script.hold(moment.step, bound::all, control_block_, Holder::tcp_connection);
    }
}

void ConnectionModel::on_received(StepId step, const TcpSegment& segment) {
    const wire::TcpHeader& header = segment.header;
    if (segment.has(flag::rst)) {
        if (!in_time_wait_) close(step);
        return;
    }
    Moment& moment = add_moment(step);
    const bool syn = segment.has(flag::syn);
    if (syn) {
        theirs_.first = header.sequence + 1;
        their_scale_ = segment.window_scale;
        send_.on_peer_mss(header.mss == 0 ? 536 : header.mss);
    }
    moment.peer_window = Position{header.window} << (our_scale_ && !syn ? their_scale_.value_or(0) : 0);
    send_.on_peer_window(moment.peer_window);
    if (segment.has(flag::ack) && ours_.first) on_acknowledgment(moment, header.acknowledgment);
    if (syn && !segment.has(flag::ack)) watch_.on_peer_syn();
    if (segment.length != 0) watch_.on_peer_data();
    if (!syn) {
        const Position begin = theirs_.position_of(header.sequence, receive_.received());
        if (segment.length != 0 || segment.has(flag::fin)) {
            receive_.on_data(step, begin, begin + static_cast<Position>(segment.length),
                             segment.has(flag::fin), segment.headers);
        }
    }
    moment.received = receive_.received();
    note_closing(step);
}

void ConnectionModel::note_closing(StepId step) {
    if (in_time_wait_ || !our_fin_ || history_.moments.back().acked <= *our_fin_ || !receive_.peer_closed()) {
        return;
    }
    if (!closed_first_) return close(step);
    in_time_wait_ = true;
    watch_.finish(send_.sent(), receive_.received());
    receive_.close(step);
    history_.script.hold(step, bound::all, control_block_, Holder::tcp_time_wait);
}

/// Frames are captured before the device handles them, but its ACK number tells how far it had got.
const Moment& ConnectionModel::moment_of(std::optional<Position> acknowledged) {
    std::deque<Moment>& moments = history_.moments;
    const Time now = history_.script.now();
    last_seen_ = now;
    if (acknowledged && *acknowledged > receive_.received()) {
        Moment& moment = add_moment(history_.script.add_step(flow_));
        receive_.catch_up(moment.step, *acknowledged);
        moment.received = receive_.received();
    }
    if (moments.empty()) return add_moment(history_.script.add_step(flow_));
    const auto unhandled = std::partition_point(moments.begin(), moments.end(), [&](const Moment& moment) {
        return moment.received <= acknowledged.value_or(INT64_MAX);
    });
    if (unhandled != moments.begin() && unhandled != moments.end() &&
        now - unhandled->time < longest_backlog) {
        return *std::prev(unhandled);
    }
    return now - moments.back().time > longest_reaction ? add_moment(history_.script.add_step(flow_))
                                                        : moments.back();
}

void ConnectionModel::take_control_block(const Moment& moment, bool is_opening) {
    control_block_ = history_.script.new_block();
    established_ = !is_opening;
    history_.passes_data_on = is_opening;  // Otherwise the two streams' positions have no common start.
    // The block is taken at the SYN that was answered. Earlier ones found none.
    history_.script.allocate(is_opening ? moment.step : 0, bound::all, control_block_, Resource::tcp_pcb,
                             is_opening ? Holder::tcp_half_open : Holder::tcp_connection);
}

void ConnectionModel::on_sent_data(const Moment& moment, const TcpSegment& segment) {
    const Position begin = ours_.position_of(segment.header.sequence, send_.sent());
    const Position end = begin + static_cast<Position>(segment.length);
    const bool fin = segment.has(flag::fin);
    if (segment.length != 0) {
        if (end > send_.sent()) watch_.on_device_data(history_.moments.back(), begin, end);
        send_.on_data(moment, begin, end, segment.has(flag::psh), fin);
        for (auto later = history_.moments.rbegin();
             later != history_.moments.rend() && later->step >= moment.step; ++later) {
            later->sent = send_.sent();
        }
    } else if (!fin) {
        history_.script.send(moment.step, bound::all,
                             history_.target.tcp_pbuf(segment.header.size - wire::TcpHeader::min_size),
                             segment.frame_length);
    } else if (!our_fin_) {
        send_.on_control(moment, end + 1, 0);
    }
    if (fin && !our_fin_) {
        our_fin_ = end;
        closed_first_ = !receive_.peer_closed() || moment.received < receive_.received();
    }
}

void ConnectionModel::on_sent(const TcpSegment& segment) {
    const wire::TcpHeader& header = segment.header;
    const bool acknowledges = segment.has(flag::ack) && !segment.has(flag::rst);
    const std::optional<Position> acknowledged =
        acknowledges ? std::optional(theirs_.position_of(header.acknowledgment, receive_.received()))
                     : std::nullopt;
    const Moment moment = moment_of(acknowledged);
    if (segment.length == 0 && segment.has(flag::ack)) history_.observed.on_answer();
    if (segment.has(flag::rst)) {
        watch_.on_device_reset(established_, send_.sent());
        close(moment.step);
        return history_.script.send(moment.step, bound::all, history_.target.tcp_pbuf(0),
                                    segment.frame_length);
    }
    const bool syn = segment.has(flag::syn);
    if (control_block_ == 0) take_control_block(moment, syn);
    if (syn) watch_.on_device_syn(acknowledges);
    if (!syn) {
        on_sent_data(moment, segment);
    } else if (!std::exchange(device_sent_syn_, true)) {
        ours_.first = header.sequence + 1;
        our_scale_ = segment.window_scale;
        offers_too_much_ = header.window > history_.target.window;
        send_.on_control(moment, 0, header.size - wire::TcpHeader::min_size);
    }
    const Position window = Position{header.window} << (their_scale_ && !syn ? our_scale_.value_or(0) : 0);
    const Moment& last = history_.moments.back();
    watch_.on_device_window(
        window, last.acked < send_.sent() || last.peer_window < static_cast<Position>(history_.target.mss));
    if (acknowledged) receive_.on_acknowledged(moment.step, *acknowledged, segment.length == 0);
    receive_.on_window(moment, acknowledged.value_or(0), window, segment.length != 0, send_.sent());
}

void ConnectionModel::close(std::optional<StepId> step) {
    over_ = true;
    watch_.finish(send_.sent(), receive_.received());
    if (history_.moments.empty()) return;
    send_.close(step);
    receive_.close(step);
    if (step) history_.script.release(*step, bound::all, control_block_);
}

bool ConnectionModel::is_replaced_by(const TcpSegment& syn, bool outbound) const {
    const Numbering& numbering = outbound ? ours_ : theirs_;
    return in_time_wait_ || (numbering.first && *numbering.first != syn.header.sequence + 1);
}

/// When lwIP's timers free the control block of a connection that has gone silent.
Time ConnectionModel::expiry() const {
    if (in_time_wait_) return last_seen_ + history_.target.time_wait;
    if (!established_) return last_seen_ + handshake_timeout;
    const Position acked = history_.moments.back().acked;
    if (our_fin_) return last_seen_ + (acked > *our_fin_ ? fin_wait_timeout : last_ack_timeout);
    return acked < send_.sent() ? last_seen_ + retransmission_silence : never;
}

}  // namespace pbufkit::app::lwip
