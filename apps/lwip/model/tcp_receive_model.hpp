#pragma once

#include "model/tcp_history.hpp"

namespace pbufkit::app::lwip {

/// Received frames keep their pool buffers while they wait for a gap to close, and until the application has
/// read them. The device's window shows what it has read, but only in steps.
class ReceiveModel {
public:
    explicit ReceiveModel(TcpHistory& history) : history_(history) {}

    /// `headers` is the number of bytes in front of the data. A FIN counts as one more position.
    void on_data(StepId step, Position begin, Position end, bool fin, std::size_t headers);
    /// The device has sent this ACK number, in a segment that `is_bare` if it has no data.
    void on_acknowledged(StepId step, Position position, bool is_bare);
    /// The device has sent a segment with this window at that moment.
    void on_window(const Moment& moment, Position acknowledged, Position window, bool carries_data,
                   Position sent);
    /// The device acknowledges data that the capture missed.
    void catch_up(StepId step, Position position);
    /// With `step`, also frees then what is known to be held.
    void close(std::optional<StepId> step);

    [[nodiscard]] Position received() const { return received_; }
    [[nodiscard]] bool peer_closed() const { return received_ > fin_; }

private:
    struct Buffer {
        BlockName name = 0;
        Position end = 0;
        StepId free_from = 0;
        bool is_proven_held = false;
    };

    struct Early {
        Position end = 0;
        BlockName segment = 0;
        std::vector<Buffer> buffers;
    };

    /// A segment that the capture showed in order. A capture on the peer also has those that were lost.
    struct Unacknowledged {
        Position begin = 0;
        Position end = 0;
        StepId step = 0;
        Time time{};
        BlockName segment = 0;  // Once it has turned out to have waited behind a gap.
    };

    [[nodiscard]] bool was_lost(const Unacknowledged& first) const;
    void on_repeated(StepId step, Position begin, Position end);
    void queue_behind_gap(StepId step, Position gap_end);
    void count_unread(Position acknowledged, Position shown);
    void take_in_order(StepId step, Position begin, Position end, std::size_t headers);
    std::vector<Buffer> take_buffers(StepId step, Position begin, Position end, std::size_t headers);
    void deliver(StepId step, const std::vector<Buffer>& buffers);
    void close_gaps(StepId step);

    TcpHistory& history_;
    std::map<Position, Early> out_of_order_;
    std::deque<Buffer> likely_unread_;
    std::deque<Buffer> perhaps_unread_;
    std::deque<Unacknowledged> unacknowledged_;
    std::deque<Position> unread_ends_;  // Of segments, as a mailbox counts them.
    Position acknowledged_ = 0;
    Position queued_until_ = 0;    // All before this that waited behind a gap is accounted for.
    Position recovers_until_ = 0;  // What had been sent when the last loss showed.
    std::size_t repeated_acks_ = 0;
    std::optional<std::size_t> unread_at_ack_;  // When the ACK number first had its value.
    Position received_ = 0;
    Position fin_ = INT64_MAX;
    Position largest_window_ = 0;
};

}  // namespace pbufkit::app::lwip
