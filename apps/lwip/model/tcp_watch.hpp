#pragma once

#include "model/tcp_history.hpp"

namespace pbufkit::app::lwip {

/// Looks for signs of distress in one connection.
class TcpWatch {
public:
    TcpWatch(TcpHistory& history, const Flow& flow);

    void on_peer_syn();
    void on_peer_data();
    void on_all_acknowledged() { idle_since_ = now(); }
    void on_device_syn(bool is_answer);
    void on_device_reset(bool was_established, Position sent);
    void on_device_window(Position window, bool is_held_back_by_peer);
    /// For a first transmission. `last` is the connection just before it.
    void on_device_data(const Moment& last, Position begin, Position end);
    /// The connection holds nothing any more, or the capture is over. Later calls do nothing.
    void finish(Position sent, Position received);

private:
    struct Mark {
        Time time{};
        std::uint64_t frame = 0;
    };

    [[nodiscard]] Time now() const { return history_.script.now(); }
    [[nodiscard]] Mark mark() const { return {now(), history_.script.frame()}; }
    [[nodiscard]] Position mss() const { return static_cast<Position>(history_.target.mss); }

    TcpHistory& history_;
    Flow flow_;
    Mark opened_;
    std::optional<Mark> waiting_syn_;
    std::optional<Mark> first_request_;
    std::optional<Mark> shut_since_;
    Time idle_since_ = never;
    Time last_peer_data_{};
    Position largest_flight_ = 0;
    Position in_full_segments_ = 0;
    Position least_peer_window_ = INT64_MAX;
    bool is_server_ = false;
    bool is_bulk_sender_ = false;
    bool is_finished_ = false;
};

}  // namespace pbufkit::app::lwip
