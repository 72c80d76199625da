// The fair policy's arithmetic and its limits. The heap has 16000 bytes, of which send queues share 12976.
#include <deque>

#include "stack/dialogue.hpp"

namespace pbufkit::test {
namespace {

struct Client {
    Client(Rig& rig, std::uint16_t port) : peer(rig, port, port) {
        EXPECT_TRUE(rig.stack.tcp().listen(port, app) && peer.connect());
        rig.stack.tcp().stop_listening(port);
    }

    std::size_t fill() {
        while (const Result<std::size_t> taken = app.connection->send(pattern(30000))) queued += *taken;
        return queued;
    }
    /// Acknowledges until nothing is left.
    void drain() {
        for (std::vector<Segment> sent; !(sent = peer.receive()).empty();) {
            peer.send({ack, 1, sent.back().sequence + detail::u32(sent.back().data.size())});
        }
        queued = 0;
    }

    Manual app;
    Peer peer;
    std::size_t queued = 0;
};

class Shares : public ::testing::Test {
protected:
    Shares() { config.tcp.send_buffer = 30000; }

    Rig& rig() { return rig_ ? *rig_ : rig_.emplace(config, store); }
    Client& add() { return clients.emplace_back(rig(), detail::u16(100 + clients.size())); }

    StackConfig config = device_config();
    Store::Config store{.descriptors = 96, .references = 2};
    std::deque<Client> clients;

private:
    std::optional<Rig> rig_;
};

TEST_F(Shares, ALoneConnectionHasAllButTheReservesAndANewcomerItsFloor) {
    EXPECT_NEAR(double(add().fill()), 12976 - 9 * 32, 365);
    for (int newcomer = 0; newcomer < 7; ++newcomer) EXPECT_GE(add().fill(), 96U);
}

TEST_F(Shares, BusyConnectionsSettleAtEqualShares) {
    for (int i = 0; i < 3; ++i) add().fill();
    for (int round = 0; round < 30; ++round) {
        for (Client& client : clients) client.drain(), client.fill();
    }
    for (const Client& client : clients) EXPECT_NEAR(double(client.queued), 12976 * 7 / 22.0, 600);
}

TEST_F(Shares, IdleConnectionsCostTheBusyOneNothing) {
    const std::size_t alone = add().fill();
    clients[0].drain();
    for (int i = 0; i < 7; ++i) add();
    EXPECT_EQ(clients[0].fill(), alone);
}

TEST_F(Shares, TheReservesAreConfigurable) {
    config.fair = {.reserved_buffers = 6, .reserved_heap = 8000, .guaranteed_bytes = 400};
    EXPECT_EQ(rig().stack.budget().limit().buffers, 10U);
    EXPECT_LT(add().fill(), 7000U);
    EXPECT_GE(add().fill(), 400U);
}

TEST_F(Shares, ASmallShareLeavesAsTwoEqualSegments) {
    config.fair.reserved_heap = 14000;
    add().fill();
    EXPECT_EQ(clients[0].peer.hear(), "A 1+840 1, A 841+840 1");
}

TEST_F(Shares, AWriterThatWaitsForADelayedAckAsksForItOnce) {
    config.fair.reserved_heap = 14000;
    Client& client = add();
    client.fill();
    client.peer.hear();
    rig().wait(1ms);
    EXPECT_EQ(client.peer.hear(), "A 0+1 1");
    rig().wait(150ms);
    EXPECT_EQ(client.peer.hear(), "");
}

TEST_F(Shares, AnAckIsNotDelayedWhenNoSecondSegmentCanCome) {
    config.tcp.window = 2000;
    add().peer.send({ack, 1, 1, pattern(1460)});
    EXPECT_EQ(clients[0].peer.hear(), "A 1+0 1461");
}

TEST_F(Shares, WindowsShrinkWhileOthersUseTheirsAndRecoverAfterwards) {
    config.fair.reserved_heap = 15000;
    const auto offered = [&](std::uint16_t port) {
        Peer peer(rig(), port);
        peer.send({syn});
        const std::uint16_t window = peer.receive().at(0).window;
        peer.send({rst, 1});
        return window;
    };
    EXPECT_EQ(offered(1), 5840);
    add(), add(), add();
    EXPECT_EQ(offered(2), 1460);
    rig().wait(300ms);
    EXPECT_EQ(offered(3), 5840);
}

TEST_F(Shares, UnreadDataThatThePoolCannotKeepMovesToTheHeap) {
    store.pool_bufsize = 128;
    Client& slow = add();
    for (std::uint32_t sent = 0; sent < 5840; sent += 1460) {
        EXPECT_EQ(slow.peer.send({ack, 1 + sent, 1, part(pattern(5840), sent, 1460)}), Verdict::handled);
    }
    EXPECT_EQ(bytes_of(slow.app.connection->received()), pattern(5840));
    EXPECT_EQ(rig().memory.tracker.used(Resource::pbuf_pool), 0U);
    slow.app.connection->consume(5840);
    EXPECT_EQ(rig().stack.budget().used(), Charge{});
}

TEST_F(Shares, DataThatIsRefusedTakesTheWindowBack) {
    config.fair = {.reserved_buffers = 15, .reserved_heap = 15900};
    Client& slow = add();
    slow.peer.send({ack, 1, 1, pattern(1000)});
    EXPECT_EQ(slow.peer.send({ack, 1001, 1, pattern(1460)}), Verdict::no_memory);
    const Segment reply = slow.peer.receive().back();
    EXPECT_EQ(reply.acknowledgment, 1 + slow.app.connection->received().size());
    EXPECT_EQ(reply.window, 0);
}

TEST_F(Shares, ASegmentAfterAGapIsReportedEvenIfOnlyItsStartCanBeKept) {
    store.pool_bufsize = 128;
    Peer peer(rig());
    ASSERT_TRUE(peer.connect(65535, {.flags = syn, .permits_sack = true}));
    peer.send({ack, 1461, 1, pattern(1460)});
    EXPECT_EQ(peer.hear(), "A 1+0 1 [1461 1535)");
}

TEST_F(Shares, AHandlerWithATimerGetsItsWholeMessageBesideTricklers) {
    Client& waiting = add();
    add(), add();
    waiting.app.connection->wake_after(300s);
    std::uint32_t sent = 0;
    std::uint32_t edge = 1460;
    for (std::uint32_t second = 0; second < 5; ++second, rig().wait(1s)) {
        for (const std::size_t i : {1U, 2U}) clients[i].peer.send({ack, 1 + second, 1, pattern(1)});
        const std::uint32_t size = std::min({edge - sent, 4500 - sent, 1460U});
        waiting.peer.send({ack, 1 + std::exchange(sent, sent + size), 1, pattern(size)});
        rig().wait(50ms);
        for (const Segment& reply : waiting.peer.receive()) edge = reply.acknowledgment - 1 + reply.window;
    }
    EXPECT_EQ(waiting.app.connection->received().size(), 4500U);
}

TEST_F(Shares, AStalledReaderIsEvictedOnlyAfterTheConfiguredTime) {
    config.fair = {.reserved_buffers = 13, .reserved_heap = 16000, .stall_time = 3s};
    Client& erasing_flash = add();
    erasing_flash.peer.send({ack, 1, 1, pattern(1460)});
    erasing_flash.peer.send({ack, 1461, 1, pattern(1460)});
    Client& needy = add();
    for (Time waited{}; waited <= 3s; waited += 500ms, rig().wait(500ms)) {
        EXPECT_EQ(erasing_flash.app.ending, std::nullopt);
        needy.peer.send({ack, 1, 1, pattern(100), 0});
    }
    EXPECT_EQ(erasing_flash.app.ending, Error::evicted);
}

TEST_F(Shares, AKeepAliveOfNeverDoesNotOverflowTheClock) {
    config.tcp.keepalive_idle = never;
    const Client& silent = add();
    for (int timers = 0; timers < 100 && rig().stack.next_deadline() != never; ++timers) {
        ASSERT_GT(rig().stack.next_deadline(), rig().now);
        rig().stack.advance(rig().now = rig().stack.next_deadline());
    }
    EXPECT_GT(rig().now, 24h * 365 * 100);
    EXPECT_EQ(silent.app.ending, Error::timed_out);
}

TEST_F(Shares, KeepAliveAndTimeWaitAreConfigurable) {
    config.tcp.keepalive_idle = 2s;
    config.tcp.keepalive_interval = 1s;
    config.tcp.time_wait = 1s;
    Client& silent = add();
    add().app.connection->close();
    clients[1].peer.send({ack | fin, 1, 2});
    rig().wait(1s);
    EXPECT_EQ(rig().memory.tracker.used(Resource::tcp_pcb), 1U);
    rig().wait(2s);
    EXPECT_EQ(silent.peer.hear(), "A 0+1 1, A 0+1 1");
    rig().wait(7s);
    EXPECT_EQ(silent.app.ending, Error::timed_out);
}

}  // namespace
}  // namespace pbufkit::test
