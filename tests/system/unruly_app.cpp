// An application that does with its third datagram what its argument says, and echoes the others.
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
    const int status = run_as_board<Unruly>(habit);
    return habit == "fail-at-exit" ? 4 : status;
}
