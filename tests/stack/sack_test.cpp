// Dialogues with a peer that takes selective acknowledgments. Its segments have 1000 bytes, and a round trip
// is 10 ms.
#include "stack/dialogue.hpp"

namespace pbufkit::test {
namespace {

class Sack : public Dialogue {
protected:
    void SetUp() override {
        ASSERT_TRUE(rig.stack.tcp().listen(80, app));
        peer.send({.flags = syn, .mss = 1000, .permits_sack = true});
        ASSERT_TRUE(peer.receive().at(0).permits_sack);
        rig.wait(10ms);
        peer.send({ack, 1, 1});
    }

    void send_four() {
        write(4000);
        ASSERT_EQ(peer.receive().size(), 4U);
        rig.wait(10ms);
    }
    std::string report(std::uint32_t acknowledgment, Blocks blocks = {}) {
        peer.send({.sequence = 1, .acknowledgment = acknowledgment, .sack = std::move(blocks)});
        return peer.hear();
    }
    std::string after(Time duration) {
        rig.wait(duration);
        return peer.hear();
    }
    std::string arrives(std::uint32_t sequence, std::size_t size = 100) {
        peer.send({ack, sequence, 1, part(pattern(6000), sequence - 1, size)});
        return peer.hear();
    }
};
INSTANTIATE_TEST_SUITE_P(Policies, Sack, both_policies);

TEST_P(Sack, IsUsedOnlyIfBothEndsOfferIt) {
    Peer plain(rig, 40001, 80);
    plain.send({syn});
    EXPECT_FALSE(plain.receive().at(0).permits_sack);
    plain.send({ack, 101, 1, pattern(100)});
    EXPECT_EQ(plain.hear(), "A 1+0 1");

    StackConfig config = device_config(GetParam());
    config.tcp.sack = false;
    Rig without(config);
    Peer willing(without);
    willing.send({.flags = syn, .permits_sack = true});
    EXPECT_FALSE(willing.receive().at(0).permits_sack);
}

TEST_P(Sack, ReportsTheLatestBlockFirstAndJoinsNeighbours) {
    EXPECT_EQ(arrives(201), "A 1+0 1 [201 301)");
    EXPECT_EQ(arrives(601), "A 1+0 1 [601 701) [201 301)");
    EXPECT_EQ(arrives(301), "A 1+0 1 [201 401) [601 701)");
    arrives(801), arrives(1001);
    EXPECT_EQ(arrives(1201), "A 1+0 1 [1201 1301) [201 401) [601 701) [801 901)");
    EXPECT_EQ(arrives(1, 600), "A 1+0 701 [1201 1301) [801 901) [1001 1101)");
    EXPECT_EQ(arrives(701, 500), "A 1+0 1301");
}

TEST_P(Sack, OneReportRepairsALossAfterAQuarterOfARoundTrip) {
    send_four();
    EXPECT_EQ(report(2001, {{3001, 4001}}), "");
    EXPECT_EQ(after(2ms), "");
    EXPECT_EQ(after(1ms), "A 2001+1000 1");
    EXPECT_EQ(report(4001), "");
    EXPECT_EQ(after(1s), "");
}

TEST_P(Sack, ASegmentThatWasOnlyOvertakenIsNotResent) {
    send_four();
    report(1, {{1001, 2001}});
    EXPECT_EQ(after(2ms), "");
    EXPECT_EQ(report(2001), "");
    EXPECT_EQ(after(5ms), "");
}

TEST_P(Sack, ThreeSegmentsBeyondAHoleRepairItAtOnce) {
    send_four();
    EXPECT_EQ(report(1, {{1001, 4001}}), "A 1+1000 1");
    EXPECT_EQ(report(1, {{1001, 4001}}), "");
}

TEST_P(Sack, TwoHolesAreRepairedInOneRoundTripAndNothingElseIsResent) {
    send_four();
    report(1, {{3001, 4001}, {1001, 2001}});
    EXPECT_EQ(after(3ms), "A 1+1000 1, A 2001+1000 1");
}

TEST_P(Sack, ALostTailIsProbedAndThenRepaired) {
    send_four();
    report(2001);
    EXPECT_EQ(after(21ms), "");
    EXPECT_EQ(after(2ms), "PA 3001+1000 1");
    report(2001, {{3001, 4001}});
    EXPECT_EQ(after(3ms), "A 2001+1000 1");
}

TEST_P(Sack, ALoneSegmentIsProbedOnceAfterTheLongestDelayOfAnAck) {
    write(10);
    peer.hear();
    EXPECT_EQ(after(99ms), "");
    EXPECT_EQ(after(2ms), "PA 1+10 1");
    EXPECT_EQ(after(200ms), "");
    EXPECT_EQ(after(20ms), "PA 1+10 1");
}

TEST_P(Sack, AProbeTakesNewDataIfThereIsAny) {
    write(5000);
    peer.hear();
    EXPECT_EQ(after(23ms), "PA 4001+1000 1");
}

TEST_P(Sack, ALostRepairIsRepeatedOnceBeforeTheTimeout) {
    send_four();
    report(1, {{1001, 4001}});
    EXPECT_EQ(after(23ms), "A 1+1000 1");
    EXPECT_EQ(after(150ms), "");
}

TEST_P(Sack, WhatThePeerReportedAndThrewAwayIsSentAgain) {
    send_four();
    report(1, {{1001, 4001}});
    EXPECT_EQ(report(3001), "PA 3001+1000 1");
    EXPECT_EQ(app.acknowledged, 3000U);
}

TEST_P(Sack, BlocksThatCannotBeTrueChangeNothing) {
    send_four();
    EXPECT_EQ(report(1, {{3001, 1001}, {1001, 9001}, {0xFFFF0000, 4001}, {1, 4001}}), "");
    EXPECT_EQ(after(5ms), "");
}

TEST_P(Sack, MoreRangesThanTheBoardHoldsLoseNoByte) {
    send_four();
    for (std::uint32_t i = 10; i-- > 0;) report(1, {{201 + 400 * i, 401 + 400 * i}});
    for (std::uint32_t acked = 201; acked < 4001; acked += 400) {
        report(acked + 200);
        rig.wait(1ms);
    }
    EXPECT_EQ(app.acknowledged, 4000U);
    peer.hear();
    EXPECT_EQ(after(1s), "");
}

TEST(SackAndEviction, EvictedDataIsNoLongerReportedOrAcknowledged) {
    Rig rig;
    Peer peer(rig);
    ASSERT_TRUE(peer.connect(65535, {.flags = syn, .permits_sack = true}));
    const Bytes data = pattern(500);
    peer.send({ack, 101, 1, part(data, 100, 100)}), peer.send({ack, 301, 1, part(data, 300)});
    EXPECT_TRUE(peer.hear().ends_with("[301 501) [101 201)"));
    ASSERT_TRUE(rig.stack.reclaim(15));
    peer.send({ack, 101, 1, part(data, 100, 100)});
    EXPECT_EQ(peer.hear(), "A 1+0 1 [101 201)");
    peer.send({ack, 1, 1, part(data, 0, 300)});
    EXPECT_EQ(peer.hear(), "PA 1+300 301");
}

}  // namespace
}  // namespace pbufkit::test
