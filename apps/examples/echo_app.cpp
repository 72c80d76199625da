// UDP and TCP echo as an application of your own. It gives the same figures as the built-in board:
//
//     pbufkit replay --scenario mixed --app echo_app
#include <pbufkit/board.hpp>
#include <pbufkit/slow_echo.hpp>

using namespace pbufkit;

class EchoApp {
public:
    EchoApp(Stack& stack, const EchoFlags& flags) : udp_(stack, flags.delay), tcp_(flags.delay) {
        PBUFKIT_VERIFY(stack.udp().bind(flags.port, udp_), "the port is free");
        PBUFKIT_VERIFY(stack.tcp().listen(flags.port, tcp_), "the port is free");
    }

    // A connection has a timer of its own. Datagrams that wait need the application's.
    [[nodiscard]] Time next_deadline() const { return udp_.next_deadline(); }
    void advance() { udp_.advance(); }

private:
    SlowUdpEcho udp_;
    SlowTcpEcho tcp_;
};

int main() { return run_as_board<EchoApp>(); }
