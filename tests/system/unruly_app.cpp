// An application that does with its third datagram what its argument says, and echoes the others. With a
// habit that begins with "careless-", it is a failed allocation that brings out its fault.
#include <fcntl.h>
#include <unistd.h>

#include <cassert>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <pbufkit/board.hpp>
#include <pbufkit/stack/echo.hpp>
#include <string>
#include <vector>

using namespace pbufkit;

/// It echoes datagrams and TCP through a copy.
class Careless final : public UdpHandler, public TcpHandler {
public:
    Careless(Stack& stack, std::string habit) : stack_(stack), habit_(std::move(habit)) {
        PBUFKIT_VERIFY(stack.tcp().listen(7, *this) && stack.udp().bind(7, *this), "the ports are free");
    }

    Status on_datagram(Packet&& payload, const DatagramInfo& info) override {
        if (Result<Packet> reply = copy(payload); reply && !is_deaf_)
            (void)stack_.udp().reply(std::move(*reply), info);
        return {};
    }

    void on_writable(TcpConnection& connection) override { on_readable(connection); }
    void on_readable(TcpConnection& connection) override {
        if (is_deaf_ || (!connection.received().empty() && !answer(connection))) return connection.abort();
        if (connection.peer_closed() && connection.received().empty()) connection.close();
    }

private:
    Result<Packet> copy(const Packet& request) {
        Result<Packet> scratch = stack_.store().allocate_heap(40);
        if (!scratch) return scratch;
        Result<Packet> reply = stack_.store().allocate_heap(request.size(), headroom::transport);
        if (!reply) {
            mishandle(std::move(*scratch));
            return reply;
        }
        (void)reply->for_each_writable([&](std::span<std::byte> bytes) { (void)request.copy_out(0, bytes); });
        return reply;
    }

    void mishandle(Packet&& scratch) {
        if (habit_ == "careless-leak") lost_ = std::move(scratch);
        if (habit_ == "careless-crash") assert(habit_.empty() && "there is always memory");
        if (habit_ == "careless-hang") close(creat("hanging", S_IRUSR | S_IWUSR));  // For a test to wait for.
        while (habit_ == "careless-hang") pause();
        is_deaf_ = habit_ == "careless-deaf";
        is_garbled_ = habit_ == "careless-bytes";
    }

    /// Says whether the connection can go on. The counter drops a request that it cannot copy.
    bool answer(TcpConnection& connection) {
        const Result<Packet> reply = copy(connection.received());
        if (habit_ == "careless-count") {
            if (reply) (void)connection.send(std::as_bytes(std::span(&++requests_, 1)));
            connection.consume(connection.received().size());
        } else if (std::exchange(is_garbled_, false)) {
            (void)connection.send(std::as_bytes(std::span(habit_)));
            connection.consume(connection.received().size());
        } else {
            if (!reply) return false;
            connection.consume(*connection.send(*reply));
        }
        return true;
    }

    Stack& stack_;
    std::string habit_;
    Packet lost_;
    std::uint8_t requests_ = 0;
    bool is_deaf_ = false;
    bool is_garbled_ = false;
};

class Unruly final : public UdpHandler {
public:
    Unruly(Stack& stack, std::string habit) : stack_(stack), habit_(std::move(habit)) {
        if (habit_ == "abort-at-start") std::abort();
        PBUFKIT_VERIFY(stack.tcp().listen(7, tcp_echo_), "the port is free");
        if (habit_ != "tcp-only") PBUFKIT_VERIFY(stack.udp().bind(7, *this), "the port is free");
    }

    Status on_datagram(Packet&& payload, const DatagramInfo& info) override {
        if (habit_ == "unchecked")
            return stack_.udp().reply(payload.clone(Place::heap, headroom::transport).value(), info);
        if (++datagrams_ != 3) return stack_.udp().reply(std::move(payload), info);
        std::printf("datagram %d is here\n", datagrams_);
        fail();
        keep(std::move(payload));
        return {};
    }

    [[nodiscard]] Time next_deadline() const { return tick_; }
    void advance() {
        if (habit_ == "tick") tick_ = stack_.now() + std::chrono::seconds{1};
    }
    void shut_down() { cache_ = {}; }

private:
    void fail() {
        if (habit_ == "assert") assert(datagrams_ == 0 && "no datagram is expected");
        if (habit_ == "exit") std::exit(3);
        if (habit_ == "tick" || habit_ == "stuck-timer") tick_ = stack_.now();
        if (habit_ == "overflow") datagrams_ += INT_MAX;
        if (habit_ == "overrun") std::vector<int>(2)[static_cast<std::size_t>(datagrams_)] = 1;
        if (habit_ == "fork" && fork() == 0) execlp("sleep", "sleep", "60.123", nullptr);
        while (habit_ == "hang") pause();
    }

    void keep(Packet&& payload) {
        Store& store = stack_.store();
        if (habit_ == "keep") kept_ = std::move(payload);
        if (habit_ == "leak-heap") kept_ = store.allocate_heap(100).value();
        if (habit_ == "leak-pool") kept_ = store.allocate_pool(2000).value();
        if (habit_ == "leak-slice") kept_ = table_.slice(0, 8).value();
        if (habit_ == "leak-reference") kept_ = store.reference(std::as_bytes(std::span(habit_))).value();
        if (habit_ == "cache") cache_ = store.allocate_heap(5000).value();
        if (habit_ == "bypass") (void)HeapRef(store.heap()).allocate(60000);
    }

    Stack& stack_;
    std::string habit_;
    TcpEcho tcp_echo_;
    Packet table_ = stack_.store().allocate_heap(16).value();
    Packet kept_;
    Packet cache_;
    Time tick_ = never;
    int datagrams_ = 0;
};

int main(int count, char** arguments) {
    const std::string habit = count > 1 ? arguments[1] : "";
    if (habit.starts_with("careless-")) return run_as_board<Careless>(habit);
    const int status = run_as_board<Unruly>(habit);
    return habit == "fail-at-exit" ? 4 : status;
}
