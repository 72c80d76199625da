// The echo services behind an application that takes time to answer.
#pragma once

#include <vector>

#include "pbufkit/pbuf/packet_queue.hpp"
#include "pbufkit/stack/echo.hpp"

namespace pbufkit {

class SlowUdpEcho final : public UdpHandler {
public:
    SlowUdpEcho(Stack& stack, Time delay)
        : stack_(stack),
          delay_(delay),
          slots_(delay == Time{} ? 0 : stack.store().pool().stats().capacity),
          waiting_(slots_, Holder::echo_queue, &stack.budget()) {}

    Status on_datagram(Packet&& payload, const DatagramInfo& info) override {
        if (delay_ == Time{}) return echo_.on_datagram(std::move(payload), info);
        if (const Status room = stack_.make_room_for(payload); !room) return room;
        return waiting_.push(std::move(payload), {stack_.now() + delay_, info});
    }

    /// Sends the replies that are due at the stack's time.
    void advance() {
        while (next_deadline() <= stack_.now()) {
            const Reply reply = waiting_.front().note;
            (void)echo_.on_datagram(waiting_.pop(), reply.info);
        }
    }

    [[nodiscard]] Time next_deadline() const { return waiting_.empty() ? never : waiting_.front().note.due; }

private:
    struct Reply {
        Time due{};
        DatagramInfo info;
    };

    Stack& stack_;
    UdpEcho echo_{stack_};
    Time delay_;
    std::vector<PacketQueue<Reply>::Entry> slots_;
    PacketQueue<Reply> waiting_;
};

/// Bytes that arrive while an answer is being delayed go out with it.
class SlowTcpEcho final : public TcpHandler {
public:
    explicit SlowTcpEcho(Time delay) : delay_(delay) {}

    void on_readable(TcpConnection& connection) override {
        if (delay_ != Time{} && !connection.wake_pending()) connection.wake_after(delay_);
        on_writable(connection);
    }

    void on_writable(TcpConnection& connection) override {
        if (!connection.wake_pending()) echo_.on_writable(connection);
    }

    void on_wake(TcpConnection& connection) override { on_writable(connection); }

private:
    TcpEcho echo_;
    Time delay_;
};

}  // namespace pbufkit
