// Applications that wait, do not read, or call back into the stack.
#include <deque>
#include <functional>

#include "stack/rig.hpp"

namespace pbufkit::test {
namespace {

struct Scripted final : TcpHandler {
    void on_connected(TcpConnection& connection) override { open.push_back(&connection); }
    void on_readable(TcpConnection& connection) override { when_readable(connection); }
    void on_closed(TcpConnection& connection, Error reason) override {
        std::erase(open, &connection);
        endings.push_back(reason);
        when_closed();
    }

    std::function<void(TcpConnection&)> when_readable = [](TcpConnection& /*connection*/) {};
    std::function<void()> when_closed = [] {};
    std::vector<TcpConnection*> open;
    std::vector<Error> endings;
};

class HandlerTest : public ::testing::Test {
protected:
    void SetUp() override { ASSERT_TRUE(rig.stack.tcp().listen(80, app)); }

    Peer& add_peer(std::uint16_t window = 65535) {
        Peer& peer = peers.emplace_back(rig, detail::u16(40000 + peers.size()), 80);
        EXPECT_TRUE(peer.connect(window));
        return peer;
    }

    Scripted app;
    Rig rig;
    std::deque<Peer> peers;
};

TEST_F(HandlerTest, OneThatWaitsForWholeMessagesGetsThem) {
    constexpr std::uint32_t message = 4500;
    std::size_t messages = 0;
    app.when_readable = [&](TcpConnection& connection) {
        for (; connection.received().size() >= message; ++messages) connection.consume(message);
    };
    Peer& peer = add_peer();
    std::uint32_t edge = 1 + 1460;
    for (std::uint32_t next = 1; next < edge && messages < 40; rig.wait(50ms)) {
        const std::uint32_t size = std::min(1460U, edge - next);
        ASSERT_EQ(peer.send({ack, std::exchange(next, next + size), 1, pattern(size)}), Verdict::handled);
        rig.wait(50ms);
        for (const Segment& reply : peer.receive()) edge = reply.acknowledgment + reply.window;
    }
    EXPECT_EQ(messages, 40U);
}

TEST_F(HandlerTest, EndedConnectionsThatAreNeverReadMakeWayAndSaySo) {
    for (std::size_t i = 0; i < TcpConfig{}.connections; ++i) {
        Peer& peer = add_peer();
        app.open.back()->close();
        peer.send({ack | fin, 1, 2, pattern(10)});
    }
    rig.wait(1s);
    Peer newcomer(rig, 30000, 80);
    EXPECT_FALSE(newcomer.connect());
    EXPECT_TRUE(newcomer.connect());
    EXPECT_EQ(app.endings, std::vector{Error::evicted});
}

TEST_F(HandlerTest, AnEvictionNeverCallsAHandlerFromInsideASend) {
    add_peer(0);
    add_peer();
    EXPECT_TRUE(app.open[0]->send(pattern(50)));
    rig.wait(1s);
    std::vector<Packet> hoard;
    while (Result<Packet> block = rig.memory.store.allocate_heap(8)) hoard.push_back(std::move(*block));
    app.when_closed = [&] {
        if (!app.open.empty()) app.open[0]->abort();
    };

    EXPECT_FALSE(app.open[1]->send(pattern(50)));
    EXPECT_EQ(rig.stack.count(Eviction::stalled_connection), 0U);  // One failure may be chance.
    EXPECT_FALSE(app.open[1]->send(pattern(50)));
    EXPECT_TRUE(app.endings.empty());
    rig.wait(0s);
    EXPECT_EQ(app.endings, (std::vector{Error::evicted, Error::aborted}));
}

TEST_F(HandlerTest, ShuttingDownFromAHandlerEndsEveryConnectionThoughOthersOpen) {
    for (int i = 0; i < 4; ++i) add_peer();
    app.when_readable = [&](TcpConnection& /*connection*/) { rig.stack.shut_down(); };
    app.when_closed = [&] {
        EXPECT_TRUE(rig.stack.tcp().connect({Ipv4Address::of(192, 0, 2, 1), 9}, rig.tcp_echo));
    };
    peers[2].send({ack, 1, 1, pattern(1)});
    EXPECT_EQ(app.endings, std::vector(4, Error::aborted));
}

TEST_F(HandlerTest, WithKeepaliveOffASilentPeerStays) {
    add_peer();
    app.open[0]->set_keepalive(false);
    rig.wait(24h);
    EXPECT_TRUE(app.endings.empty());
}

TEST_F(HandlerTest, ConnectingIsTriedForThreeMinutes) {
    ASSERT_TRUE(rig.stack.tcp().connect({Ipv4Address::of(192, 0, 2, 1), 9}, app));
    rig.wait(3min);
    EXPECT_TRUE(app.endings.empty());
    rig.wait(1min);
    EXPECT_EQ(app.endings, std::vector{Error::timed_out});
}

TEST(DriversOwnBuffers, OutOfOrderDataCannotPinThemAll) {
    StackConfig config = device_config();
    config.driver_buffers = 16;
    std::deque<Bytes> ring;
    Rig rig(config, {.pool_size = 0, .references = 16});
    const auto receive = [&](const Segment& segment) {
        const std::span<std::byte> frame = ring.emplace_back(tcp_frame(1, segment));
        Result<Packet> packet = rig.memory.store.adopt({frame, 0, frame.size()});
        ASSERT_TRUE(packet);
        rig.stack.input(std::move(*packet), rig.now);
    };
    const Bytes arp = arp_frame(1, 2);
    rig.stack.input(rig.memory.packet(arp, Place::heap), rig.now);
    receive({.flags = syn});
    const std::uint32_t theirs = parse_segment(rig.sent.at(0)).sequence + 1;
    for (std::uint32_t i = 0; i < 30; ++i) receive({ack, 11 + 10 * i, theirs, pattern(10)});
    EXPECT_EQ(rig.memory.store.reference_pool().stats().used, 7U);
}

}  // namespace
}  // namespace pbufkit::test
