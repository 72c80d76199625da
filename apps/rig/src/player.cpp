#include "rig/player.hpp"

namespace pbufkit::app {
namespace {

constexpr Time assumed_round_trip = std::chrono::milliseconds{1};
/// Initial sequence numbers rise by one in this time.
constexpr Time sequence_tick{4096};

/// The offset that a 32-bit distance stands for, given one that is near it.
std::uint64_t unwrap(std::uint32_t distance, std::uint64_t near) {
    const auto ahead = static_cast<std::int32_t>(distance - near);
    return static_cast<std::uint64_t>(std::max<std::int64_t>(static_cast<std::int64_t>(near) + ahead, 0));
}

}  // namespace

Player::Player(std::shared_ptr<Conversation> conversation, std::size_t copy, bool stands_in, Stage& stage)
    : conversation_(std::move(conversation)),
      stage_(stage),
      envelope_(conversation_->envelope),
      device_port_(conversation_->ports.device),
      speaker_(*conversation_, Side::peer, stage.schedule, stands_in),
      record_(conversation_->opening.frame) {
    if (copy != 0) envelope_.peer = sibling_of(envelope_.peer, copy);
    if (stands_in) stand_in_.emplace(*conversation_, Side::device, stage.schedule, true);
}

Endpoint Player::peer_end() const {
    const std::optional<Ipv4Address> mapped = envelope_.peer.mapped();
    return mapped ? Endpoint{*mapped, conversation_->ports.peer}
                  : Endpoint::ipv6(envelope_.peer, conversation_->ports.peer);
}

Flow Player::flow() const { return tcp_flow(peer_end(), device_port_); }

Time Player::round_trip() const { return conversation_->round_trip.value_or(assumed_round_trip); }

std::optional<Difference> Player::difference() const {
    std::optional<Difference> difference = speaker_.difference();
    if (difference) difference->flow = flow();
    return difference;
}

std::uint64_t Player::needs_from(Side side) const {
    const bool is_playing = state_ <= State::playing;
    if (side == Side::device) return is_playing ? speaker_.position() : UINT64_MAX;
    const std::uint64_t for_reading =
        stand_in_ && (is_playing || is_attached()) ? stand_in_->position() : UINT64_MAX;
    return std::min(is_playing ? speaker_.acknowledged() : UINT64_MAX, for_reading);
}

void Player::start(Time now) {
    now_ = now;
    state_ = State::playing;
    if (!stage_.memory) stage_.memory.emplace();
    // The device may have these ports in TIME_WAIT, and then takes only a SYN beyond all the earlier bytes.
    const Time ahead = sequence_tick * static_cast<Time::rep>(stage_.bytes_sent);
    peer_ = std::make_unique<Peer>(stage_.memory->store(), *conversation_, static_cast<Peer::Owner&>(*this),
                                   now, ahead);
}

void Player::receive(const netif::Frame& frame, const netif::Headers& headers, Time now) {
    if (!peer_) return;
    now_ = now;
    const wire::TcpHeader& header = *headers.tcp;
    envelope_.device = headers.source();
    if (header.has(wire::tcp_flag::syn)) bases_.device = header.sequence + 1;
    if (peer_connection_ != nullptr && headers.tcp_payload() != 0)
        speaker_.expect(unwrap(header.sequence + detail::u32(headers.tcp_payload()) - bases_.device,
                               speaker_.position()));
    peer_->receive(frame.bytes.subspan(headers.transport_at, headers.transport_length), now);
    settle();
}

void Player::advance(Time now) {
    now_ = now;
    if (peer_) peer_->advance(now);
    if (std::exchange(has_news_, false)) {
        for (TcpConnection* connection : {peer_connection_, device_connection_}) {
            if (connection != nullptr) connection->wake_after({});
        }
    }
    settle();
}

Time Player::next_deadline() const { return peer_ ? peer_->next_deadline() : never; }

void Player::note_record(const wire::TcpHeader& header, std::size_t size) {
    const Stream& stream = conversation_->sent.peer;
    if (header.has(wire::tcp_flag::syn)) bases_.peer = header.sequence + 1;
    if (header.has(wire::tcp_flag::fin) && stream.close) record_ = stream.close->frame;
    if (header.has(wire::tcp_flag::rst) && stream.reset) record_ = stream.reset->frame;
    const Piece* piece =
        size == 0 ? nullptr : stream.piece_at(unwrap(header.sequence - bases_.peer, speaker_.written()));
    if (piece != nullptr) record_ = piece->cue.frame;
}

void Player::on_segment(std::span<std::byte> segment) {
    wire::TcpHeader header;
    PBUFKIT_VERIFY(header.read(segment), "our own stack has written it");
    note_record(header, segment.size() - header.size);
    stage_.bytes_sent += segment.size();
    wire::put16(segment.data(), conversation_->ports.peer);
    wire::put16(&segment[2], device_port_);
    envelope_.wrap(wire::protocol::tcp, segment, stage_.frame);
    stage_.send(stage_.frame, record_);
}

void Player::on_connected(TcpConnection& connection) {
    peer_connection_ = &connection;
    speaker_.on_connected(connection, now_);
}

void Player::on_acknowledged(TcpConnection& connection, std::size_t count) {
    speaker_.on_acknowledged(count, now_);
    speaker_.act(connection, now_);
}

void Player::on_closed(TcpConnection& /*connection*/, Error reason) {
    peer_connection_ = nullptr;
    const bool was_reset_as_captured = reason == Error::connection_reset &&
                                       conversation_->sent.device.reset &&
                                       (!stand_in_ || stand_in_->has_reset());
    const bool is_complete = reason == Error::none || speaker_.has_reset() || was_reset_as_captured;
    if (!is_complete && !stand_in_ && reason == Error::connection_reset && state_ == State::playing)
        speaker_.note_difference(Difference::Kind::reset, speaker_.position());
    conclude(is_complete);
}

void Player::conclude(bool is_complete) {
    if (state_ <= State::idle)
        state_ = is_complete || state_ == State::idle ? State::complete : State::broken;
}

/// Outside the peer's own calls, as it may destroy the peer.
void Player::settle() {
    if (state_ == State::playing && speaker_.is_done()) {
        if (!conversation_->has_ended()) state_ = State::idle;
        if (conversation_->has_ended() && speaker_.has_given_up()) conclude(true);
    }
    if (state_ < State::complete) return;
    peer_connection_ = nullptr;
    peer_.reset();
}

void Player::abandon(Time now) {
    now_ = now;
    conclude(false);
    if (peer_) peer_->advance(now);
    if (peer_connection_ != nullptr) peer_connection_->abort();
    settle();
}

void Player::attach(TcpConnection& connection) {
    device_connection_ = &connection;
    connection.user_data = this;
}

void Player::detach(Error reason) {
    device_connection_ = nullptr;
    // Its reset may be lost, and then the peer would never know.
    if (reason != Error::none && reason != Error::connection_reset) conclude(stand_in().has_reset());
    stage_.wake(*this);
}

}  // namespace pbufkit::app
