#pragma once

#include "boards/board.hpp"
#include "pbufkit/detail/application.hpp"
#include "pbufkit/slow_echo.hpp"

namespace pbufkit::app {

/// The application of the built-in board.
class EchoServices : public detail::Application {
public:
    EchoServices(Stack& stack, const BoardConfig& config)
        : udp_(stack, config.echo_delay), tcp_(config.echo_delay) {
        (void)stack.udp().bind(config.echo_port, udp_);  // The tables are empty.
        (void)stack.tcp().listen(config.echo_port, tcp_);
    }

    [[nodiscard]] Time next_deadline() const override { return udp_.next_deadline(); }
    void advance() override { udp_.advance(); }

private:
    SlowUdpEcho udp_;
    SlowTcpEcho tcp_;
};

}  // namespace pbufkit::app
