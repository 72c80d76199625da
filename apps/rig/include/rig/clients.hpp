// The peers of a scenario. Each sends a known pattern and checks what comes back.
#pragma once

#include "analysis/findings.hpp"
#include "pbufkit/stack/stack.hpp"

namespace pbufkit::app {

/// What all clients of a run share.
struct ClientContext {
    Stack& stack;
    Endpoint server;
    Traffic& traffic;
};

class TcpClient final : public TcpHandler {
public:
    /// On each connection it writes `burst` bytes as fast as it can, then `messages` more, one each
    /// `interval`.
    struct Plan {
        std::size_t burst = 0;
        std::size_t messages = 0;
        std::size_t largest_message = 1;
        Time interval{};
        Time reads_from{};  ///< Until then it reads nothing.
        std::size_t connections = 1;
    };

    TcpClient(const ClientContext& context, const Plan& plan, std::size_t index);

    void connect();
    [[nodiscard]] bool is_done() const { return done_; }

private:
    [[nodiscard]] std::size_t message_size(std::size_t number) const;
    void write(TcpConnection& connection);
    void on_connected(TcpConnection& connection) override;
    void on_readable(TcpConnection& connection) override;
    void on_writable(TcpConnection& connection) override { write(connection); }
    void on_wake(TcpConnection& connection) override;
    void on_closed(TcpConnection& connection, Error reason) override;

    ClientContext context_;
    Plan plan_;
    std::size_t index_;
    std::size_t total_ = 0;  // For one connection, as are the next four.
    std::size_t due_ = 0;
    std::size_t written_ = 0;
    std::size_t checked_ = 0;
    std::size_t messages_ = 0;
    std::size_t connections_ = 0;
    bool done_ = false;
};

class UdpClient final : public UdpHandler {
public:
    struct Plan {
        std::size_t bursts = 0;
        std::size_t burst_length = 1;
        std::size_t smallest = 1;
        std::size_t largest = 1;
        Time interval{};
    };

    /// Binds the port `first_port + index`.
    UdpClient(const ClientContext& context, const Plan& plan, std::size_t index);

    [[nodiscard]] Time next_burst() const { return bursts_ < plan_.bursts ? due_ : never; }
    void send_burst();
    /// If that flow is its own, the device has refused its latest datagram, which then counts as answered.
    void on_refusal(const Flow& flow);
    void aim_at(const Endpoint& server) { context_.server = server; }

    [[nodiscard]] Time last_answer() const { return last_answer_; }
    [[nodiscard]] std::size_t sent() const { return answered_.size(); }
    /// Whether any datagram but the first `count` has been answered.
    [[nodiscard]] bool has_answer_since(std::size_t count) const { return answered_up_to_ > count; }
    [[nodiscard]] std::size_t unanswered() const;
    [[nodiscard]] std::size_t unsent() const { return unsent_; }

private:
    static constexpr std::size_t first_port = 20000;
    /// Leads each datagram, so that one which the wire duplicates counts once.
    using Serial = std::uint32_t;

    Status send(Packet&& payload);
    Status on_datagram(Packet&& payload, const DatagramInfo& info) override;

    ClientContext context_;
    Plan plan_;
    std::size_t index_;
    std::size_t bursts_ = 0;
    std::size_t sent_ = 0;
    std::size_t unsent_ = 0;
    std::vector<bool> answered_;
    std::size_t answered_up_to_ = 0;
    Time due_{};
    Time last_answer_{};
};

}  // namespace pbufkit::app
