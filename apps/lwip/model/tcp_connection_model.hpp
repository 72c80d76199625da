#pragma once

#include "model/tcp_receive_model.hpp"
#include "model/tcp_send_model.hpp"
#include "model/tcp_watch.hpp"

namespace pbufkit::app::lwip {

struct TcpSegment {
    wire::TcpHeader header;
    std::size_t length = 0;  ///< Of the data.
    std::size_t frame_length = 0;
    std::size_t headers = 0;  ///< In front of the data.
    std::optional<std::uint8_t> window_scale{};

    [[nodiscard]] bool has(std::uint8_t flag) const { return header.has(flag); }
};

/// One connection: its control block, and which step each frame that the device sent belongs to.
class ConnectionModel : detail::Pinned {
public:
    ConnectionModel(Script& script, const Target& target, Observed& observed, const Flow& flow)
        : history_{script, target, observed}, flow_(flow) {}

    void on_received(StepId step, const TcpSegment& segment);
    void on_sent(const TcpSegment& segment);
    /// Frees everything in that step or, at the end of the capture, leaves what is held.
    void close(std::optional<StepId> step);

    /// Whether this SYN begins another connection between the same ports.
    [[nodiscard]] bool is_replaced_by(const TcpSegment& syn, bool outbound) const;
    [[nodiscard]] bool is_over() const { return over_; }
    /// When lwIP would give up on it, if nothing more came.
    [[nodiscard]] Time expiry() const;
    [[nodiscard]] bool began_before_capture() const { return control_block_ != 0 && !device_sent_syn_; }
    [[nodiscard]] bool overran_options() const { return offers_too_much_ || send_.overran_options(); }

private:
    /// One direction's sequence numbers.
    struct Numbering {
        std::optional<std::uint32_t> first;  // The number of position 0.

        Position position_of(std::uint32_t number, Position near) {
            if (!first) first = number;
            return near + static_cast<std::int32_t>(number - *first - static_cast<std::uint32_t>(near));
        }
    };

    Moment& add_moment(StepId step);
    const Moment& moment_of(std::optional<Position> acknowledged);
    void take_control_block(const Moment& moment, bool is_opening);
    void on_sent_data(const Moment& moment, const TcpSegment& segment);
    void on_acknowledgment(Moment& moment, std::uint32_t number);
    void note_closing(StepId step);

    TcpHistory history_;
    Flow flow_;
    SendModel send_{history_};
    ReceiveModel receive_{history_};
    TcpWatch watch_{history_, flow_};
    Numbering ours_;
    Numbering theirs_;
    std::optional<std::uint8_t> our_scale_;
    std::optional<std::uint8_t> their_scale_;
    BlockName control_block_ = 0;
    std::optional<Position> our_fin_;
    Time last_seen_{};
    bool device_sent_syn_ = false;
    bool offers_too_much_ = false;
    bool established_ = false;
    bool closed_first_ = false;
    bool in_time_wait_ = false;
    bool over_ = false;
};

}  // namespace pbufkit::app::lwip
