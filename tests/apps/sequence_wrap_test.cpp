// Sequence numbers rise with a stack's clock. So a stack whose clock starts late enough begins near the wrap.
#include <gtest/gtest.h>

#include "boards/stack_board.hpp"
#include "pbufkit/stack/echo.hpp"
#include "rig/board_config.hpp"
#include "rig/clients.hpp"
#include "rig/faulty_wire.hpp"
#include "support/runs.hpp"

namespace pbufkit::app {
namespace {

/// The side that answers a SYN can be aimed only to within this.
constexpr std::uint32_t cookie_step = 1U << 17U;
constexpr std::size_t bytes_echoed = 2 * cookie_step + 20'000;

struct WrapEnd final : BoardListener {
    WrapEnd(const Settings& settings, std::uint64_t seed, Time clock_offset)
        : wire({std::chrono::milliseconds{2}, 0.05, 0.05, 0.1}, seed),
          board(board_config(settings, {.seed = seed}), *this, nullptr),
          ahead(clock_offset) {}

    void on_sent(wire::Bytes bytes, Time now) override {
        const netif::Headers headers({bytes, bytes.size()});
        if (headers.tcp && !first) first = headers.tcp->sequence;
        if (headers.tcp) last = headers.tcp->sequence;
        wire.send({bytes, bytes.size()}, now - ahead);
    }
    [[nodiscard]] Time next_event() const {
        return std::min(board.next_deadline() - ahead, wire.next_arrival());
    }
    /// For a second run, which then begins in the last step before the wrap, or the one before that.
    [[nodiscard]] Time offset_to_wrap() const {
        return Time{4096} *
               (((0U - first.value() - 1) / cookie_step - 1) % (1U << 15U) * std::int64_t{cookie_step});
    }

    FaultyWire wire;
    StackBoard board;
    Time ahead;
    std::optional<wire::Sequence> first;
    wire::Sequence last = 0;
};

struct WrapRun {
    WrapRun(std::uint64_t seed, std::size_t bytes, Time client_offset, Time server_offset)
        : client(settings_of(seed, 1), 2 * seed, client_offset),
          server(settings_of(seed, 2), 2 * seed + 1, server_offset) {
        TcpEcho echo;
        EXPECT_TRUE(server.board.stack().tcp().listen(7, echo));
        TcpClient sender({client.board.stack(), {server.board.stack().address(), 7}, traffic},
                         {.burst = bytes}, 0);
        client.board.advance(client_offset);
        sender.connect();
        for (Time now{}; !sender.is_done() && now < std::chrono::hours{1};) {
            now = std::max(now, std::min(client.next_event(), server.next_event()));
            for (WrapEnd* end : {&client, &server}) end->board.advance(now + end->ahead);
            if (client.wire.next_arrival() <= now) server.board.receive(client.wire.receive().frame, {});
            if (server.wire.next_arrival() <= now) client.board.receive(server.wire.receive().frame, {});
        }
    }

    static Settings settings_of(std::uint64_t seed, std::uint8_t host) {
        Settings settings;
        settings.ip = Subnet{Ipv4Address::of(192, 0, 2, host)};
        settings.mac = MacAddress{{2, 0, 0, 0, 0, host}};
        settings.sack = seed % 7 > 1;
        if (seed % 3 == 0) std::tie(settings.pool_size, settings.pool_bufsize) = std::pair(96, 256);
        if (seed % 11 == 0) settings.heap_size = 2500;
        return settings;
    }

    Traffic traffic;
    WrapEnd client;
    WrapEnd server;
};

TEST(SequenceWrap, EveryByteCrossesItInBothDirectionsOnAFaultyWire) {
    std::uint64_t crossings = 0;
    const std::uint64_t runs = test::runs_or(300);
    for (std::uint64_t seed = 1; seed <= runs && !HasFailure(); ++seed) {
        SCOPED_TRACE(seed);
        const WrapRun trial(seed, 1, {}, {});
        const WrapRun run(seed, bytes_echoed, trial.client.offset_to_wrap(), trial.server.offset_to_wrap());
        EXPECT_EQ(run.traffic.echoed_bytes, bytes_echoed);
        EXPECT_EQ(run.traffic.wrong_bytes + run.traffic.broken_connections, 0U);
        crossings += run.client.last < run.client.first && run.server.last < run.server.first ? 1 : 0;
    }
    EXPECT_GE(crossings, runs * 3 / 4);  // A lost SYN can take the server's clock past its aim.
}

}  // namespace
}  // namespace pbufkit::app
