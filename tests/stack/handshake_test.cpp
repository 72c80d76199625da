// Dialogues for LISTEN, SYN-SENT and SYN-RECEIVED, cookies, and the first sequence numbers.
#include "stack/dialogue.hpp"

namespace pbufkit::test {
namespace {

using Listen = Dialogue;
INSTANTIATE_TEST_SUITE_P(Policies, Listen, both_policies);

TEST_P(Listen, ResetsAnAckAndIgnoresAllElseButASyn) {
    Peer stranger(rig, 40001, 80);
    for (const std::uint8_t flags : {rst, fin, std::uint8_t{0}, std::uint8_t{rst | syn}})
        stranger.send({flags});
    EXPECT_EQ(stranger.hear(), "");
    stranger.send({ack, 1, 77}), stranger.send({syn | ack, 0, 78});
    EXPECT_EQ(stranger.hear(), "R 77+0, R 78+0");
    EXPECT_EQ(connections(), 1U);
}

class SynReceived : public Dialogue {
protected:
    void SetUp() override {
        ASSERT_TRUE(rig.stack.tcp().listen(80, app));
        peer.send({syn});
        ASSERT_EQ(peer.hear(), "SA 0+0 1");
    }
};
INSTANTIATE_TEST_SUITE_P(Policies, SynReceived, both_policies);

TEST_P(SynReceived, AnswersARepeatedSynAgainWithTheSameNumber) {
    const std::uint32_t first = peer.device_initial();
    rig.wait(900ms);
    peer.send({syn});
    EXPECT_EQ(peer.hear(), "SA 0+0 1");
    EXPECT_EQ(peer.device_initial(), first);
}

TEST_P(SynReceived, RepeatsItselfFourTimesAndGoesWithoutAWord) {
    rig.wait(31s);
    EXPECT_EQ(peer.hear(), "SA 0+0 1, SA 0+0 1, SA 0+0 1, SA 0+0 1");
    EXPECT_EQ(connections(), 0U);
    EXPECT_EQ(app.ending, std::nullopt);
}

TEST_P(SynReceived, ResetsAWrongAckAndStillTakesTheRightOne) {
    peer.send({ack, 1, 0}), peer.send({ack, 1, 2});
    EXPECT_EQ(peer.hear(), "R 0+0, R 2+0");
    EXPECT_EQ(app.connection, nullptr);
    peer.send({ack, 1, 1});
    EXPECT_NE(app.connection, nullptr);
}

TEST_P(SynReceived, AResetFreesTheBlockAndTheHandlerNeverKnows) {
    peer.send({rst, 1});
    EXPECT_EQ(connections(), 0U);
    EXPECT_EQ(app.ending, std::nullopt);
}

TEST_P(SynReceived, TheAckMayBringDataAndAFin) {
    peer.send({ack | fin, 1, 1, pattern(5)});
    EXPECT_EQ(peer.hear(), "A 1+0 7");
    EXPECT_EQ(bytes_of(app.connection->received()), pattern(5));
    EXPECT_TRUE(app.connection->peer_closed());
}

TEST_P(SynReceived, AfterALossItStartsWithOneSegmentAndThreeSeconds) {
    rig.wait(1s);
    peer.hear();
    peer.send({ack, 1, 1});
    write(3000);
    EXPECT_EQ(peer.hear(), "A 1+1460 1");
    rig.wait(3s - 1ms);
    EXPECT_EQ(peer.hear(), "");
    rig.wait(1ms);
    EXPECT_EQ(peer.hear(), "A 1+1460 1");
}

class SynSent : public Dialogue {
protected:
    void SetUp() override {
        handle = rig.stack.tcp().connect({Ipv4Address::of(192, 0, 2, 1), 40000}, app).value()->handle();
        our_syn = rig.sent.at(0);
        ASSERT_EQ(peer.hear(), "S 0+0");
    }

    Verdict unreachable(std::uint8_t code, const Bytes& frame) {
        return rig.input(
            ip_frame(1, 1, with_checksum(big_endian(0x0300U + code, 2) + Bytes(6) + part(frame, 14, 28), 2)));
    }

    TcpHandle handle;
    Bytes our_syn;
};
INSTANTIATE_TEST_SUITE_P(Policies, SynSent, both_policies);

TEST_P(SynSent, ResetsAWrongAckAndIgnoresAResetThatProvesNothing) {
    peer.send({syn | ack, 0, 5}), peer.send({ack, 0, 0});
    EXPECT_EQ(peer.hear(), "R 5+0, R 0+0");
    peer.send({rst}), peer.send({rst | ack, 0, 5}), peer.send({ack, 0, 1});
    EXPECT_EQ(peer.hear(), "");
    EXPECT_TRUE(handle);
    EXPECT_EQ(app.connection, nullptr);
}

TEST_P(SynSent, BothEndsMayOpenAtOnce) {
    peer.send({syn});
    EXPECT_EQ(peer.hear(), "SA 0+0 1");
    EXPECT_EQ(app.connection, nullptr);
    peer.send({syn | ack, 0, 1});
    EXPECT_EQ(peer.hear(), "A 1+0 1");
    write(4);
    EXPECT_EQ(peer.hear(), "PA 1+4 1");
}

TEST_P(SynSent, AResetAfterASimultaneousOpenIsARefusal) {
    peer.send({syn}), peer.send({rst, 1});
    EXPECT_EQ(app.ending, Error::connection_reset);
}

TEST_P(SynSent, GivesUpAfterThreeMinutes) {
    rig.wait(180s);
    EXPECT_TRUE(handle);
    rig.wait(10s);
    EXPECT_EQ(app.ending, Error::timed_out);
}

TEST_P(SynSent, ClosingSendsNothing) {
    handle.get()->close();
    EXPECT_EQ(peer.hear(), "");
    EXPECT_EQ(app.ending, Error::aborted);
}

TEST_P(SynSent, FailsAtOnceWhenThePortIsUnreachable) {
    Bytes another = our_syn;
    another[41] ^= std::byte{1};
    EXPECT_EQ(unreachable(3, another), Verdict::icmp_not_handled) << "it quotes another sequence number";
    EXPECT_EQ(unreachable(1, our_syn), Verdict::icmp_not_handled) << "a host may come back";
    EXPECT_TRUE(handle);
    EXPECT_EQ(unreachable(3, our_syn), Verdict::handled);
    EXPECT_EQ(app.ending, Error::connection_reset);
}

TEST_P(SynSent, AnIcmpErrorCannotEndItOnceItIsOpen) {
    peer.send({syn | ack, 0, 1});
    write(1);
    unreachable(3, our_syn), unreachable(3, rig.sent.back());
    EXPECT_TRUE(handle);
}

/// The one control block is half open, so `peer` has been answered with a cookie.
class Cookies : public ::testing::Test {
protected:
    void SetUp() override {
        other.send({syn});
        other.hear();
        peer.send({.flags = syn, .mss = 600});
        ASSERT_EQ(peer.hear(), "SA 0+0 1");
    }

    Rig rig{device_config(Policy::fair, 1)};
    Peer other{rig, 40001};
    Peer peer{rig};
};

TEST_F(Cookies, AGoodOneTakesTheHalfOpenPlaceAndKnowsTheSegmentSize) {
    peer.send({ack, 1, 1, pattern(540)});
    EXPECT_EQ(peer.hear(), "A 1+536 541");
    EXPECT_EQ(rig.stack.count(Eviction::half_open_pressure), 1U);
}

TEST_F(Cookies, TheOneThatMadeWayCanStillComplete) {
    peer.send({ack, 1, 1});
    EXPECT_EQ(other.send({ack, 1, 1, pattern(3)}), Verdict::no_memory);
    EXPECT_EQ(other.hear(), "");
    peer.send({rst, 1});
    other.send({ack, 1, 1, pattern(3)});
    EXPECT_EQ(other.hear(), "PA 1+3 4");
}

TEST_F(Cookies, LaterSegmentsThatComeFirstAreDroppedAndNotReset) {
    peer.send({ack | fin, 301, 1}), peer.send({ack, 301, 1}), peer.send({ack, 101, 1, pattern(200)});
    EXPECT_EQ(peer.hear(), "");
    peer.send({ack, 1, 1, pattern(300)});
    EXPECT_EQ(peer.hear(), "PA 1+300 301");
}

TEST_F(Cookies, ABadOneOpensNothing) {
    for (unsigned bit = 3; bit < 32; ++bit)
        EXPECT_EQ(peer.send({ack, 1, 1 + (1U << bit)}), Verdict::tcp_no_connection);
    EXPECT_TRUE(peer.hear().ends_with("R 2147483649+0"));
}

TEST_F(Cookies, AnOldOneHasExpiredEvenWhileOthersAreHandedOut) {
    rig.wait(70s);
    other.send({syn}), Peer(rig, 40002).send({syn});
    peer.send({ack, 1, 1});
    EXPECT_EQ(peer.hear(), "R 1+0");
}

TEST(InitialNumbers, RepeatWithTheSeedAndDifferWithout) {
    const auto initial = [](std::uint64_t seed, std::uint16_t port) {
        StackConfig config = device_config();
        config.seed = seed;
        Rig rig(config);
        rig.introduce(1);
        rig.input(tcp_frame(1, {.flags = syn, .peer_port = port}));
        return parse_segment(rig.sent.at(0)).sequence;
    };
    EXPECT_EQ(initial(1, 1000), initial(1, 1000));
    EXPECT_NE(initial(1, 1000), initial(2, 1000));
    EXPECT_NE(initial(1, 1001) - initial(1, 1000), initial(1, 1002) - initial(1, 1001));
}

TEST(InitialNumbers, FollowTheClockOfRfc6528) {
    Rig rig;
    Peer peer(rig);
    std::uint32_t last = 0;
    for (int round = 0; round < 9; ++round, rig.wait(30s)) {
        ASSERT_TRUE(peer.connect());
        peer.send({rst, 1});
        const std::uint32_t step = peer.device_initial() - std::exchange(last, peer.device_initial());
        EXPECT_TRUE(round == 0 || (step > 7'000'000 && step < 8'000'000)) << step;
    }
}

TEST(InitialWindow, HasTheSegmentsOfRfc5681) {
    for (const auto& [mss, segments] : {std::pair(536, 4U), {1095, 4U}, {1100, 3U}, {1460, 3U}}) {
        Manual app;
        Rig rig;
        Peer peer(rig, 40000, 80);
        ASSERT_TRUE(rig.stack.tcp().listen(80, app) &&
                    peer.connect(65535, {.flags = syn, .mss = detail::u16(unsigned(mss))}));
        ASSERT_TRUE(app.connection->send(pattern(5840)));
        EXPECT_EQ(peer.receive().size(), segments) << mss;
    }
}

}  // namespace
}  // namespace pbufkit::test
