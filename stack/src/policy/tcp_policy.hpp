#pragma once

#include "pbufkit/stack/detail/tcp/tcp_context.hpp"

namespace pbufkit::detail {

/// What a connection lacks.
enum class Need : std::uint8_t { more, any_send_room, any_receive_room };

struct SendBlock {
    std::size_t capacity = 0;
    std::size_t headroom = 0;
};

/// The questions that TCP asks of the memory policy. It decides, and TCP acts.
struct TcpPolicy {
    // ---- accounts.cpp: what TCP tells the policy, so that it can count

    /// Before the state changes.
    static void note_state(Tcb& tcb, State next);
    /// When a piece is made for the send queue, and before it is freed.
    static void note_queued(Tcb& tcb, const Charge& charge);
    static void note_dequeued(Tcb& tcb, const Charge& charge);
    /// When the send queue gets its first piece, or loses its last.
    static void note_sending(TcpContext& tcp, bool is_sending) {
        is_sending ? ++tcp.account.senders_ : --tcp.account.senders_;
    }
    /// After the unread data has shrunk, or has grown by what was found room for.
    static void note_unread(Tcb& tcb);
    static void note_out_of_order(TcpContext& tcp, const Charge& charge);
    static void note_out_of_order_taken(TcpContext& tcp, const Piece& piece);

    // ---- shares.cpp: how much of the memory one connection may have

    static ShareBasis basis_for(const Context& context, std::size_t mss);
    static std::uint16_t opening_window(const TcpContext& tcp);
    /// With nothing unread and few claims, `shared_window` would come to the whole window.
    PBUFKIT_INLINE static std::uint16_t window_to_offer(const Tcb& tcb) {
        const bool is_calm = tcb.rcv.unread.empty() &&
                             tcb.tcp.account.claims() < tcb.tcp.basis.calm_claims + tcb.account.claim() &&
                             !tcb.snd.blocked;
        return is_calm ? tcb.tcp.config.window : shared_window(tcb);
    }
    PBUFKIT_RARE static std::uint16_t shared_window(const Tcb& tcb);
    /// The most bytes that its send queue may have.
    static std::size_t queue_limit(const Tcb& tcb);
    /// The most that the next block of the send queue may have. Its capacity is 0 if there may be none.
    static SendBlock send_block_allowance(const Tcb& tcb);
    /// With this much in front of its data, a segment needs no second block for its headers. `greedy` always
    /// takes one.
    static std::size_t least_headroom(const Tcb& tcb) {
        return is_fair(tcb) ? Ip::headroom(tcb.flow) + wire::TcpHeader::min_size : SIZE_MAX;
    }
    /// Rather than take a block smaller than this, a writer waits for the next ACK to free more.
    static std::size_t least_block(const Tcb& tcb) {
        return std::min<std::size_t>(tcb.snd.queued, tcb.snd.mss) / 4;
    }
    /// The most that the next segment may carry. While memory is short it ends with a block, so its ACK frees
    /// one.
    static std::uint32_t segment_size(const Tcb& tcb);
    /// The bytes that all further blocks may hold together.
    static std::size_t room_in_new_blocks(const Tcb& tcb);
    /// Whether a packet of the application's own may join the send queue now, or even with all queues empty.
    static bool may_queue(const Tcb& tcb, const Charge& charge, std::size_t segments);
    static bool could_ever_queue(const TcpContext& tcp, const Charge& charge);
    /// How large a block to ask for, when `length` bytes are to go into it now.
    static std::size_t wished_capacity(const Tcb& tcb, std::size_t length);
    static bool may_keep_unread(const Tcb& tcb, const Charge& charge);
    /// The block of the heap to copy `length` unread bytes into, when the pool may not keep them. It may be
    /// too small for all, or 0.
    static std::size_t unread_block_capacity(const Tcb& tcb, std::size_t length);
    static bool may_keep_out_of_order(const Tcb& tcb, const Charge& charge);
    /// The peer is using its window, or is about to.
    static void mark_active(Tcb& tcb);
    /// Follows every change to a connection.
    static void update_claim(Tcb& tcb);

    /// Whether a block that has been acknowledged may wait until the end of the event, for the next write.
    static bool keeps_spare_block(const Tcb& tcb) {
        return is_fair(tcb) && tcb.context.policy.budget().used().heap_bytes < tcb.tcp.basis.calm_heap;
    }
    /// When the heap has no hole for a block of the send queue, a smaller one may still fit.
    static bool tries_smaller_blocks(const Tcb& tcb) { return is_fair(tcb); }
    /// Whether unread bytes are packed together and paid for, or stay in the buffers in which they came.
    static bool packs_unread(const Tcb& tcb) { return is_fair(tcb); }
    /// Whether to see to it that nobody waits out a delayed ACK for want of memory. With small windows and
    /// queues that would be the rule, not the exception.
    static bool hurries_acks(const Tcb& tcb) { return is_fair(tcb); }
    /// How soon to try again after memory was short. lwIP waits for its fast timer.
    static Time retry_delay(const Tcb& tcb) { return is_fair(tcb) ? 10ms : 250ms; }
    /// A FIN draws two frames: its ACK, and the peer's own FIN or the SYN of its next connection. If the ACKs
    /// that are due would fill the pool, the second would be lost, and a lost SYN costs a second.
    static bool pauses_before_fin(const TcpContext& tcp) {
        return tcp.context.policy.would_fill_pool(tcp.account.senders());
    }
    /// About a millisecond, in which a small pool drains. A power of two takes less flash.
    static constexpr Time fin_pause{1 << 20};

    // ---- victims.cpp: who has to make way. Each gives null if nobody does.

    /// Whether it is time for another search. Each visits every connection, so they are limited in rate.
    static bool begin_search(TcpContext& tcp);
    /// One that holds memory, has had to resend, and is not being probed yet.
    static Tcb* unresponsive(const Tcb& needy);
    static Tcb* stalled(const Tcb& needy, Need need);
    static Tcb* in_time_wait(const TcpContext& tcp);
    static Tcb* half_open(const TcpContext& tcp);
    /// One to probe or, if it has ended and stays only for bytes that nobody reads, to evict.
    static Tcb* longest_silent(const TcpContext& tcp);
    /// Of those that wait for the link, the one that has sent no data for longest.
    static Tcb* next_on_link(const TcpContext& tcp);
    /// Whether a SYN that finds the table full gets a cookie. A half-open connection will make way for it if
    /// its sender turns out to be real.
    static bool answers_with_cookie(const TcpContext& tcp) {
        return is_fair(tcp) && tcp.account.half_open() != 0;
    }
    /// Whether a peer that stays silent is probed.
    static bool keeps_alive(const Tcb& tcb) { return is_fair(tcb) && tcb.timers.keeps_alive; }

private:
    /// Of a connection or of the `TcpContext`.
    static bool is_fair(const auto& owner) { return owner.context.policy.is_fair(); }
};

}  // namespace pbufkit::detail
