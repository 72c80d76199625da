// What a capture shows of a device besides its allocations: what was asked of it, and what went wrong.
#pragma once

#include <array>
#include <deque>
#include <map>

#include "options/applications.hpp"

namespace pbufkit::app::lwip {

enum class Sign : std::uint8_t {
    went_silent,
    unanswered_arp,  ///< Or a neighbour solicitation.
    unanswered_ping,
    unanswered_syn,
    unanswered_datagram,
    unanswered_request,  ///< Over TCP.
    reset_after_handshake,
    retransmission,  ///< To the device.
    window_stays_shut,
    sender_stalls,
    window_not_filled,
    reassembly_timeout,
    outage,
};

inline constexpr std::size_t sign_count = static_cast<std::size_t>(Sign::outage) + 1;

std::string_view name(Sign sign);
/// Such as "3 pings got no answer".
std::string describe(Sign sign, std::uint64_t count);

struct Sighting {
    std::uint64_t count = 0;
    std::uint64_t first_frame = 0;
};

/// A number that rises and falls, and the highest it has been.
struct Level {
    std::size_t now = 0;
    std::size_t peak = 0;

    void raise() { peak = std::max(peak, ++now); }
};

/// A run of datagrams that waited together, or may have.
struct Backlog {
    std::size_t datagrams = 0;
    std::size_t buffers = 0;

    void include(const Backlog& other) {
        datagrams = std::max(datagrams, other.datagrams);
        buffers = std::max(buffers, other.buffers);
    }
};

class Observed {
public:
    void note(Sign sign, std::uint64_t frame, std::uint64_t count = 1);
    [[nodiscard]] const Sighting& operator[](Sign sign) const {
        return signs_[static_cast<std::size_t>(sign)];
    }
    [[nodiscard]] bool has(Sign sign) const { return (*this)[sign].count != 0; }

    /// A frame has come that any live device answers.
    void on_question(Time now, std::uint64_t frame);
    /// The device has shown that it hears. That it sends is not enough, as a deaf one still does.
    void on_answer();
    void on_opening(Time now);
    /// A refused client leaves at once, but it wanted to stay.
    void on_refusal(Time now) { refusals_.push_back(now); }
    /// The frames from `first` to `last` did not cross the link, so what went wrong then is no sign of
    /// memory.
    void on_outage(std::uint64_t first, std::uint64_t last) { outages_.emplace(last, first); }
    /// Until this is called, no sign counts.
    void finish();

    PortsSeen ports;

    Level connections;                    ///< From the first SYN on, answered or not.
    std::size_t connections_wanted = 0;   ///< At once, with those that were just refused.
    Level bulk_senders;                   ///< Connections that sent more than their send buffer holds.
    std::size_t largest_flight = 0;       ///< Bytes that one connection had sent and were not acknowledged.
    std::size_t largest_peer_flight = 0;  ///< The same towards the device.
    std::size_t unread_segments = 0;      ///< The most that can have waited for one reader.
    /// Retransmissions to the device of a segment that came while a receive mailbox was full.
    std::uint64_t losses_at_full_mailbox = 0;
    bool only_port_80_sends = true;

    Backlog backlog;  ///< Of a port that answers each datagram.
    Backlog burst;    ///< To a port that does not, so that its reader's speed is unknown.
    /// Of the ports that left datagrams unanswered: the largest backlog, and the most answers in a row after
    /// the last request, which is how many the device could keep.
    Backlog backlog_at_loss;
    std::size_t kept_at_loss = 0;
    bool loses_many_datagrams = false;

    std::size_t largest_datagram_block = 0;  ///< On the heap, of a datagram that the device made itself.
    std::uint64_t datagrams_made = 0;
    std::size_t largest_ping_copy = 0;  ///< What answering a ping took from the heap, or would have.

private:
    std::array<Sighting, sign_count> signs_{};
    std::vector<std::pair<Sign, Sighting>> noted_;
    std::map<std::uint64_t, std::uint64_t> outages_;  // The first frame of each, by its last.
    Sighting questions_;                              // Since the last answer.
    Time first_question_{};
    Time last_question_{};
    bool has_answered_ = false;
    std::deque<Time> refusals_;
};

}  // namespace pbufkit::app::lwip
