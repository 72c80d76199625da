#pragma once

#include "model/tcp_history.hpp"

namespace pbufkit::app::lwip {

/// The send queue. lwIP allocates at `tcp_write`, which a capture does not show, so the work here is to tell
/// from each segment's first transmission when it was written and how much spare room it got.
class SendModel {
public:
    explicit SendModel(TcpHistory& history)
        : history_(history), mss_(static_cast<Position>(history.target.mss)) {}

    void on_peer_mss(std::size_t mss) {
        mss_ = std::min(mss_, static_cast<Position>(std::max<std::size_t>(mss, 28)));
    }
    void on_peer_window(Position window) { largest_peer_window_ = std::max(largest_peer_window_, window); }
    void on_acknowledged(StepId step, Position position);

    /// A SYN, or a FIN with no data, that ends at `end`.
    void on_control(const Moment& moment, Position end, std::size_t option_bytes);
    /// A data segment, new or not.
    void on_data(const Moment& moment, Position begin, Position end, bool pushed, bool fin);
    /// Adds what was evidently written but never sent, and with `step` frees the queue then.
    void close(std::optional<StepId> step);

    [[nodiscard]] Position sent() const { return sent_; }
    [[nodiscard]] Position proven_window() const;
    [[nodiscard]] bool overran_options() const { return overran_options_; }

private:
    struct Queued {
        Position end = 0;
        std::array<BlockName, 3> blocks{};  // Heap, TCP_SEG, and PBUF for data that is not copied.
    };

    struct Piece {
        Position begin = 0;
        Position end = 0;
        bool was_sent = true;
    };

    /// When writes happened, under one bound.
    struct Writer {
        bool trusts_windows = true;  // Otherwise only a connection with nothing in flight counts as idle.
        StepId not_before = 0;
    };

    [[nodiscard]] Position segment_limit() const;
    [[nodiscard]] bool could_have_sent(const Writer& writer, const Moment& moment, const Piece& piece) const;
    [[nodiscard]] StepId first_step_not_idle(const Writer& writer, const Moment& sending,
                                             const Piece& piece) const;
    const Moment& place_write(Writer& writer, const Moment& sending, const Piece& piece) const;
    [[nodiscard]] const Moment& earliest_write(const Moment& likely, const Piece& piece) const;
    void allocate(StepId step, Bounds bounds, const Queued& segment, std::size_t capacity);
    void add_segment(const Moment& sending, const Piece& piece);
    void note_habits(const Moment& moment, const Piece& piece, bool pushed, bool fin);
    void release_oldest(StepId step);

    TcpHistory& history_;
    std::deque<Queued> queue_;
    std::deque<Position> recent_ends_;  // Of the last TCP_SND_QUEUELEN segments.
    Position mss_;
    Position largest_peer_window_ = 0;
    Position largest_flight_ = 0;  // Since the last loss: the congestion window was at least this.
    Position sent_ = 0;
    Writer likely_;
    Writer cautious_{.trusts_windows = false};
    StepId last_earliest_write_ = 0;
    bool write_goes_on_ = false;  // The last segment had no PSH, so the same write made the next.
    Position answered_ = 0;       // What had been received when the last write ended.
    bool only_answers_ =
        true;  // Every write has followed a new request, so none is taken to precede its own.
    bool was_probing_ = false;
    bool has_lost_ = false;
    bool nagle_is_off_ = false;
    bool overran_options_ = false;
};

}  // namespace pbufkit::app::lwip
