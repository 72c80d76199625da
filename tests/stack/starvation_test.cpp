// Loads that try to make the device deaf, on the virtual clock. After each, a ping and a new connection must
// work.
#include <deque>

#include "stack/rig.hpp"

namespace pbufkit::test {
namespace {

bool answers_ping(Rig& rig, std::size_t size = 1472) {
    rig.sent.clear();
    rig.input(ip_frame(1, 1, ping_message(pattern(size))));
    return std::any_of(rig.sent.begin(), rig.sent.end(),
                       [&](const Bytes& frame) { return frame.size() == 42 + size; });
}

/// Like a real client it repeats itself, for a second at most.
bool serves_a_newcomer(Rig& rig, std::uint16_t port = 30000) {
    Peer peer(rig, port);
    if (!peer.connect()) return false;
    for (int tries = 0; tries < 5; ++tries, rig.wait(200ms)) {
        peer.send({ack | psh, 1, 1, pattern(32)});
        for (const Segment& segment : peer.receive()) {
            if (segment.data == pattern(32)) return peer.send({rst, 33}) == Verdict::handled;
        }
    }
    return false;
}

/// Sends for as long as the device takes it, and acknowledges nothing.
void stuff(Peer& peer, std::size_t segment_size, std::uint16_t window, std::uint32_t& sent, int count = 40) {
    for (int i = 0; i < count; ++i) {
        peer.send({ack, sent + 1, 1, part(pattern(20000), sent, segment_size), window});
        sent += detail::u32(segment_size);
        for (const Segment& reply : peer.receive()) sent = reply.acknowledgment - 1;
    }
}

class Starvation : public ::testing::TestWithParam<Store::Config> {
protected:
    void TearDown() override {
        EXPECT_TRUE(answers_ping(rig));
        EXPECT_TRUE(serves_a_newcomer(rig));
    }

    void stall(std::size_t count, std::uint16_t window) {
        for (std::size_t i = 0; i < count; ++i) {
            Peer& peer = peers.emplace_back(rig, detail::u16(40000 + peers.size()));
            ASSERT_TRUE(peer.connect(window));
            std::uint32_t sent = 0;
            stuff(peer, 1460, window, sent, 10);
            stuff(peer, 1, window, sent);
        }
    }

    void flood_with_fragments_and_silent_senders() {
        for (std::uint16_t i = 0; i < 200; ++i, rig.wait(5ms)) {
            rig.input(ip_frame(1, 17, pattern(1480), {0, true, i}));
            rig.input(ip_frame(1, 17, pattern(1480), {1480, true, i}));
            const auto host = detail::u8(100U + i % 100U);
            rig.input(ip_frame(host, 17, udp_datagram(host, 7, pattern(1000))));
        }
    }

    void flood_with_syns() {
        rig.introduce(1);
        for (std::uint16_t port = 1000; port < 1300; ++port) {
            rig.input(tcp_frame(1, {.flags = syn, .peer_port = port}));
        }
    }

    Rig rig{device_config(Policy::fair, 40), GetParam()};
    std::deque<Peer> peers;
};

INSTANTIATE_TEST_SUITE_P(Pools, Starvation,
                         ::testing::Values(Store::Config{16, 1536, 96}, Store::Config{96, 256, 256}));

TEST_P(Starvation, PeersThatNeverRead) {
    stall(6, 0);
    EXPECT_EQ(rig.stack.count(Eviction::stalled_connection), 0U);
}

TEST_P(Starvation, AWholeTableOfPeersThatNeverRead) { stall(39, 0); }

TEST_P(Starvation, AWholeTableOfPeersThatNeverAcknowledge) { stall(39, 65535); }

TEST_P(Starvation, FragmentsAndSilentNeighbours) {
    rig.introduce(1);
    flood_with_fragments_and_silent_senders();
}

TEST_P(Starvation, HalfOpenConnections) { flood_with_syns(); }

TEST_P(Starvation, LostFirstSegments) {
    for (std::uint16_t port = 40000; port < 40012; ++port) {
        Peer peer(rig, port);
        ASSERT_TRUE(peer.connect());
        for (std::uint32_t i = 1; i < 40; ++i) peer.send({ack, 1 + i * 100, 1, pattern(50)});
    }
}

TEST_P(Starvation, EverythingAtOnce) {
    stall(6, 0);
    stall(6, 65535);
    flood_with_syns();
    flood_with_fragments_and_silent_senders();
}

TEST_P(Starvation, AcknowledgedDataSurvivesPressure) {
    Peer peer(rig, 39999);
    ASSERT_TRUE(peer.connect(0));
    std::uint32_t accepted = 0;
    stuff(peer, 700, 0, accepted);
    ASSERT_GT(accepted, 2000U);
    flood_with_fragments_and_silent_senders();
    Bytes echoed;
    for (int round = 0; round < 20; ++round) {
        peer.send({ack, accepted + 1, detail::u32(echoed.size() + 1)});
        for (const Segment& segment : peer.receive()) {
            echoed = segment.sequence == echoed.size() + 1 ? echoed + segment.data : echoed;
        }
    }
    EXPECT_EQ(echoed, pattern(accepted));
}

TEST(GreedyPolicy, OneBytePerBufferMakesItDeaf) {
    Rig rig(device_config(Policy::greedy));
    Peer peer(rig);
    ASSERT_TRUE(peer.connect(0));
    std::uint32_t sent = 0;
    stuff(peer, 1460, 0, sent, 4);
    stuff(peer, 1, 0, sent);
    EXPECT_EQ(rig.memory.tracker.held(Resource::pbuf_pool, Holder::tcp_unread), 16U);
    EXPECT_FALSE(answers_ping(rig, 8));
}

TEST(FullTable, ANewcomerReplacesTheSilentPeerAndNotTheOneThatAnswers) {
    Rig rig(device_config(Policy::fair, 2));
    Peer alive(rig, 40000);
    Peer gone(rig, 40001);
    ASSERT_TRUE(alive.connect());
    rig.wait(1s);
    ASSERT_TRUE(gone.connect());
    bool served = false;
    for (int tries = 0; tries < 4 && !served; ++tries) {
        served = serves_a_newcomer(rig);
        for (int tick = 0; tick < 20; ++tick, rig.wait(50ms)) {
            if (alive.hear() == "A 0+1 1") alive.send({ack, 1, 1});
        }
    }
    EXPECT_TRUE(served);
    EXPECT_TRUE(gone.hear().ends_with("RA 1+0 1"));
    EXPECT_EQ(alive.send({ack, 1, 1, pattern(1)}), Verdict::handled);
}

TEST(FullTable, VanishedPeersTimeOutUnasked) {
    Rig rig;
    ASSERT_TRUE(Peer(rig).connect());
    rig.wait(2min);
    EXPECT_EQ(rig.stack.count(Eviction::silent_connection), 1U);
}

}  // namespace
}  // namespace pbufkit::test
