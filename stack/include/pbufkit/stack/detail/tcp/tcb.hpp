// The transmission control block. Sequence variables have the names that RFC 9293 gives them.
#pragma once

#include "pbufkit/stack/detail/ip_address.hpp"
#include "pbufkit/stack/detail/piece.hpp"
#include "pbufkit/stack/detail/policy/tcp_accounts.hpp"
#include "pbufkit/stack/tcp_connection.hpp"
#include "pbufkit/stack/wire/tcp.hpp"

namespace pbufkit::detail {

struct Context;
struct Tcb;
struct TcpContext;
using wire::Sequence;

enum class State : std::uint8_t {
    syn_sent,
    syn_received,
    established,
    fin_wait_1,
    fin_wait_2,
    close_wait,
    closing,
    last_ack,
    time_wait,
    closed,
};

///     una           nxt         max               end
///      | in flight  | to resend | never sent      | FIN, once closed
struct Sender {
    bool closed = false;
    bool blocked = false;    ///< The application has more to write than was taken.
    bool starved = false;    ///< The last write found no memory at all.
    bool throttled = false;  ///< Memory cut the last write short, and not a window or the send buffer.
    bool no_delay = false;
    std::byte last_acked{};       ///< The byte before `una`, which probes carry.
    std::uint8_t most_parts = 0;  ///< The blocks that one segment may take its data from.
    std::uint16_t wnd = 0;
    std::uint16_t max_wnd = 0;
    std::uint16_t mss = 0;
    Piece* first = nullptr;
    Piece* last = nullptr;
    /// The block that an ACK has just emptied. The reply to the data that came with it may have it.
    Piece* spare = nullptr;
    Sequence una = 0;
    Sequence nxt = 0;
    Sequence max = 0;
    Sequence end = 0;
    Sequence wl1 = 0;
    std::uint32_t queued = 0;
};

struct Receiver {
    Packet unread;
    Piece* out_of_order = nullptr;
    Sequence nxt = 0;
    Sequence edge = 0;  ///< The highest that has been advertised.
    Sequence fin = 0;
    Sequence latest = 0;  ///< Where the last segment that came out of order began.
    std::uint16_t max_offered = 0;
    bool fin_seen = false;
    bool closed = false;
    bool delivering = false;  ///< The end of `unread` is on offer to the handler, and not yet paid for.
};

/// RFC 5681, with the recovery of RFC 6582.
struct Congestion {
    std::uint32_t window = 0;
    std::uint32_t threshold = UINT16_MAX;
    Sequence recover = 0;
    std::uint8_t duplicate_acks = 0;
    bool recovering = false;
    bool resend_first = false;
};

/// RFC 6298. Times are in ticks of 1024 ns.
struct RoundTrip {
    bool is_timing = false;
    std::uint8_t backoff = 0;
    std::uint32_t timeout = 1'000'000'000 / 1024;  ///< Before the backoff.
    std::uint32_t timed_at = 0;
    Sequence timed_until = 0;
    std::uint32_t smoothed = 0;  ///< 0 before the first sample.
    std::uint32_t variation = 0;
    std::uint32_t least = 0;
};

struct SequenceRange {
    Sequence begin;
    Sequence end;
};

/// What the peer has reported beyond `una` (RFC 6675), and the state of the tail-loss probe (RFC 8985).
struct Scoreboard {
    std::array<SequenceRange, 4> ranges{};  ///< Rising, and apart from one another.
    Sequence lost_until = 0;                ///< In recovery, what lies below and was not reported is lost.
    Sequence resent_until = 0;              ///< And what lies below this has been sent again.
    Sequence max_at_resend = 0;
    Sequence probe_end = 0;
    std::uint8_t count = 0;
    bool probing = false;
    bool probe_was_resent = false;
};

/// Those that are due at the same moment run in this order.
enum class Timer : std::uint8_t {
    quiet,  ///< While it runs, the peer counts as one that uses its window.
    delayed_ack,
    retransmit,  ///< Also probes a closed window.
    hurry,       ///< Asks for an ACK that the peer may be delaying.
    loss,        ///< Ends the wait for reordered segments, or sends a tail-loss probe.
    retry,       ///< After memory was short, or to end a pause.
    lifetime,    ///< Ends TIME_WAIT, or sends the next probe to a silent peer.
    wake,
};

/// `start_timer` starts one.
struct TcpTimers {
    static constexpr std::size_t count = static_cast<std::size_t>(Timer::wake) + 1;
    static constexpr unsigned bit(Timer timer) { return 1U << static_cast<unsigned>(timer); }

    [[nodiscard]] bool is_running(Timer timer) const { return (running & bit(timer)) != 0; }
    void stop(Timer timer) { running = u8(running & ~bit(timer)); }

    std::uint8_t running = 0;
    bool is_queued_late = false;  ///< A deadline may lie before `queued_for`.
    std::uint8_t retries = 0;
    std::uint8_t probes = 0;
    bool urgent_probes = false;
    bool keeps_alive = true;
};

struct TcpTimes {
    Time heard{};     ///< The peer's last acceptable segment.
    Time progress{};  ///< When memory that it holds last began to move.
    Time data_sent{};
    Time next_challenge{};
    Time queued_for = never;                         ///< Its key in the timer queue.
    std::array<Time, TcpTimers::count> deadlines{};  ///< Of the timers that run.
    std::uint32_t queue_index = 0;
};

/// What is used most comes first, and bytes before words, as Thumb's short instructions reach only so far.
struct TcbFields {
    State state = State::syn_sent;
    bool busy = false;    ///< An event is being handled, and will send and clean up when it is done.
    bool paused = false;  ///< Its last data and its FIN wait for the retry timer.
    bool ack_now = false;
    bool ack_owed = false;  ///< For data that came since the last ACK.
    bool sack_permitted = false;
    TcpTimers timers{};
    Sender snd{};
    Context& context;
    TcpContext& tcp;
    TcpHandler* handler;  ///< Null once it has been told of the end.
    Receiver rcv{};
    ConnectionAccount account{};
    Congestion congestion{};
    Path flow;
    Tcb* next_in_bucket = nullptr;
    std::uint32_t serial = 0;  ///< Tells it from others that have had its place in the table.
    RoundTrip rtt{};
    TcpTimes times{};
    Scoreboard scoreboard{};
    Error ending = Error::none;
    bool known_to_handler = false;
    bool can_be_forgotten = false;  ///< While it is half open, as its first number is a cookie.
    bool awaits_link = false;
    std::uint8_t throttles = 0;  ///< A bit for each `Resource` that the observer knows to be holding it back.
};

/// The fields are an aggregate, which is cleared in one go and not member by member.
struct Tcb final : TcpConnection, TcbFields {
    Tcb(Context& shared, TcpContext& owner, const Path& ends, TcpHandler& user)
        : TcbFields{.context = shared, .tcp = owner, .handler = &user, .flow = ends} {}
};

inline bool is_open(const Tcb& tcb) {
    return tcb.state >= State::established && tcb.state < State::time_wait;
}

/// A peer with full segments to send waits, rather than send into a window smaller than this. Senders avoid
/// silly windows by waiting for a full segment or half the largest window they have seen (RFC 9293). Linux
/// waits for the whole of it, up to 536 bytes.
inline std::uint32_t peer_send_unit(const Tcb& tcb) {
    const std::uint32_t largest = tcb.rcv.max_offered;
    return std::min<std::uint32_t>(tcb.snd.mss, largest > 536 ? largest / 2 : largest);
}

}  // namespace pbufkit::detail
