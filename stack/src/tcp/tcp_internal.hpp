// How TCP's files call one another. Each section is one file.
#pragma once

#include "policy/tcp_policy.hpp"

namespace pbufkit::detail::tcp {

using wire::after;
using wire::ahead;
using wire::before;
using wire::TcpHeader;
namespace flag = wire::tcp_flag;

#ifdef PBUFKIT_NO_SACK
inline constexpr bool has_sack = false;
#else
inline constexpr bool has_sack = true;
#endif

/// Every call into sack.cpp and recovery.cpp stands behind this or `has_sack`, so that the linker can drop
/// them.
inline bool uses_sack(const Tcb& tcb) { return has_sack && tcb.sack_permitted; }

/// The options of RFC 2018, as they came.
struct SackOptions {
    std::array<SequenceRange, has_sack ? 4 : 0> blocks;
    std::uint8_t count = 0;
    bool permitted = false;
};

/// A segment that has passed its checksum.
struct Incoming {
    Incoming(const Path& ends, Packet& segment, const TcpHeader& fields)
        : flow(ends), data(segment), header(fields) {}

    const Path& flow;
    Packet& data;
    TcpHeader header;
    bool reopens = false;      ///< It is a SYN that has ended a TIME_WAIT.
    Sequence unused_from = 0;  ///< Then, the first number that the old connection did not use.
    SackOptions sack;
};

// ---- input.cpp: segments for a connection that exists
Verdict input(TcpContext& tcp, Packet& data, Arrival& arrival);
Verdict process(Tcb& tcb, Incoming& segment);

// ---- handshake.cpp: opening, and segments for a connection that does not exist
Result<Tcb*> connect(TcpContext& tcp, Endpoint to, TcpHandler& handler);
PBUFKIT_SIDE_PATH Verdict input_without_connection(TcpContext& tcp, Incoming& segment);
/// What follows a `connect`. Only that names it, so firmware which only listens does not link it.
struct ActiveOpen {
    Verdict (*input_while_syn_sent)(Tcb& tcb, Incoming& segment);
    bool (*input_icmp)(TcpContext& tcp, const Packet& message);
};
inline bool input_icmp(TcpContext& tcp, const Packet& message) {
    return tcp.active_open != nullptr && tcp.active_open->input_icmp(tcp, message);
}
/// Says whether it ended an attempt to connect, or made a connection send smaller segments.
bool input_refusal(TcpContext& tcp, const Refusal& refusal);
void establish(Tcb& tcb, const TcpHeader& header);

// ---- cookie.cpp: initial sequence numbers
/// For a connection that this side opens.
Sequence initial_sequence(const TcpContext& tcp, const Path& flow);
/// For the answer to a SYN.
Sequence make_cookie(const TcpContext& tcp, const Path& flow, Sequence peer_initial, std::uint16_t peer_mss);
/// Cookies are checked only for a while after this, so that guessing one is no way in at other times.
void expect_cookies(TcpContext& tcp);
struct CookieCheck {
    bool is_recent = false;      ///< This stack may have chosen the number lately, for some SYN of that flow.
    std::uint16_t peer_mss = 0;  ///< 0 unless it chose it for that very SYN.
};
CookieCheck check_cookie(const TcpContext& tcp, const Path& flow, Sequence peer_initial, Sequence ours);

// ---- acknowledge.cpp: what an ACK means for the sender
void start_congestion_control(Tcb& tcb);
void restart_if_idle(Tcb& tcb);
void process_ack(Tcb& tcb, const Incoming& segment);
void note_timeout(Tcb& tcb);
/// In ticks.
std::uint32_t retransmission_timeout(const Tcb& tcb);
void note_loss(Tcb& tcb);
/// Round trips are kept in 32 bits, in ticks of 1024 ns, as shifting needs no division.
inline constexpr unsigned tick_shift = 10;
constexpr std::uint32_t to_ticks(Time time) { return static_cast<std::uint32_t>(time.count() >> tick_shift); }
constexpr Time from_ticks(std::uint32_t ticks) { return Time{std::int64_t{ticks} << tick_shift}; }

// ---- sack.cpp: the options of RFC 2018, and the scoreboard
using OptionBytes = std::array<std::byte, 4 + 4 * sizeof(SequenceRange)>;
void read_sack_options(wire::Bytes options, SackOptions& sack);
wire::Bytes write_sack_permitted(OptionBytes& room);
wire::Bytes write_sack_blocks(const Tcb& tcb, OptionBytes& room);
/// Says whether the peer reported anything new.
bool update_scoreboard(Tcb& tcb, const SackOptions& sack);
/// The bytes between the two that the peer has not reported.
std::uint32_t missing_between(const Scoreboard& board, Sequence from, Sequence to);

// ---- recovery.cpp: finding and repairing losses with the scoreboard
/// Follows the ACK's other effects. `advanced` says that it moved `una`.
void detect_losses(Tcb& tcb, const Incoming& segment, bool advanced);
/// Of the bytes in flight, those that are known not to be on their way any more.
std::uint32_t left_network(const Tcb& tcb);
void resend_lost(Tcb& tcb);
/// Follows a send or an ACK.
void set_loss_timer(Tcb& tcb);
void on_loss_timer(Tcb& tcb);

// ---- receive.cpp: data and FIN
Verdict receive(Tcb& tcb, Incoming& segment);
void consume(Tcb& tcb, std::size_t count);
void clear_receive_queues(Tcb& tcb);

// ---- send_queue.cpp: bytes from the write until their acknowledgment
/// Gives how many of the bytes the send buffer and the peer's window allow.
std::size_t begin_write(Tcb& tcb, std::size_t size);
/// Adds up to `size` bytes to the queue, for the caller to fill. There are none if memory is short.
std::span<std::byte> extend_queue(Tcb& tcb, std::size_t size);
void end_write(Tcb& tcb, std::size_t size, std::size_t wanted, std::size_t taken);
/// Takes the packet, unless it fails.
Status enqueue_whole(Tcb& tcb, Packet& packet);
std::size_t send_space(const Tcb& tcb);
/// Sees to it that `on_writable` follows.
void await_room(Tcb& tcb);
/// With `keeps_last`, the block that leaves the queue empty may become the spare one.
void dequeue(Tcb& tcb, std::uint32_t count, bool keeps_last);
void free_spare(Tcb& tcb);
/// `data` gets fewer bytes, or none, when descriptors are short.
void slice_queue(Tcb& tcb, Sequence from, std::uint32_t length, Packet& data);

// ---- output.cpp
void output(Tcb& tcb);
/// Sends up to `length` queued bytes, and the FIN if they are the last. With other `flags` it sends the SYN.
/// Gives the sequence numbers used. If they begin at `nxt`, that moves on.
std::uint32_t send_data(Tcb& tcb, Sequence from, std::uint32_t length, std::uint8_t flags = flag::ack);
PBUFKIT_SIDE_PATH void send_probe(Tcb& tcb);
void send_reset(Tcb& tcb);
void answer_with_reset(TcpContext& tcp, const Incoming& segment);
/// The ports are the flow's, whatever the header has.
PBUFKIT_SIDE_PATH void send_empty(TcpContext& tcp, const Path& flow, TcpHeader&& header);

// ---- eviction.cpp: getting memory and table entries back from the peers that the policy names

PBUFKIT_SIDE_PATH void find_memory(Tcb& needy, Need need);
bool recycle_time_wait(TcpContext& tcp);
/// Frees a table entry for a peer that has proved itself, if that can be done at once.
void free_table_entry(TcpContext& tcp);
void probe_longest_silent(TcpContext& tcp);

// ---- lifecycle.cpp: states, timers and the end
PBUFKIT_SIDE_PATH void set_state(Tcb& tcb, State state);
void note_heard(Tcb& tcb);
void restart_keepalive(Tcb& tcb);
void start_probing(Tcb& tcb);
void retry_soon(Tcb& tcb);
void offer_room(Tcb& tcb);
/// Ends the connection without a word to the peer. `flush_and_reap` tells the handler.
PBUFKIT_SIDE_PATH void terminate(Tcb& tcb, Error reason);
/// The same with a reset. If nobody settles it, its next turn in the timer queue will.
void abort(Tcb& tcb, Error reason);
/// Follows every change: sends what is due, sets timers, and frees a block that has ended. Unless `tcb.busy`.
PBUFKIT_SIDE_PATH void flush_and_reap(Tcb& tcb);
void run_timers(TcpContext& tcp);
/// Lets the connections that wait for the link send, while it has room.
void resume(TcpContext& tcp);
/// The handlers hear of it in the next `run_timers`.
void abort_all(TcpContext& tcp);
void forget_all(TcpContext& tcp);

}  // namespace pbufkit::detail::tcp
