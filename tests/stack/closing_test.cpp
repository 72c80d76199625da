// Dialogues for the states from FIN-WAIT-1 to TIME-WAIT, and for what all synchronized states have in common.
#include "stack/dialogue.hpp"

namespace pbufkit::test {
namespace {

using Closing = Dialogue;
INSTANTIATE_TEST_SUITE_P(Policies, Closing, both_policies);

TEST_P(Closing, TheFinWaitsForTheDataAndRidesOnItsLastSegment) {
    write(5000);
    app.connection->close();
    peer.hear();
    EXPECT_EQ(app.connection->send(pattern(1)).error(), Error::not_connected);
    peer.send({ack, 1, 4381});
    EXPECT_EQ(peer.hear(), "FPA 4381+620 1");
}

TEST_P(Closing, UnderFairTheFinWaitsAMomentIfItsAnswersWouldOverflowThePool) {
    write(3);
    peer.hear();
    std::vector<Packet> waiting_frames;
    while (rig.memory.store.pool().available() > 1)
        waiting_frames.push_back(*rig.memory.store.allocate_pool(60));
    app.connection->close();
    const bool is_fair = GetParam() == Policy::fair;
    EXPECT_EQ(peer.hear(), is_fair ? "" : "FA 4+0 1");
    rig.wait(2ms);
    EXPECT_EQ(peer.hear(), is_fair ? "FA 4+0 1" : "");
}

TEST_P(Closing, BothEndsMayCloseAtOnce) {
    app.connection->close();
    peer.send({ack | fin, 1, 1});
    EXPECT_EQ(peer.hear(), "FA 1+0 1, A 2+0 2");
    EXPECT_EQ(app.ending, std::nullopt);
    peer.send({ack, 2, 2});
    EXPECT_EQ(app.ending, Error::none);
    EXPECT_EQ(rig.memory.tracker.held(Resource::tcp_pcb, Holder::tcp_time_wait), 1U);
}

TEST_P(Closing, FinWait2TakesDataUntilThePeerCloses) {
    app.connection->close();
    peer.send({ack, 1, 2, pattern(7)});
    app.connection->consume(7);
    EXPECT_EQ(app.ending, std::nullopt);
    peer.send({ack | fin, 8, 2});
    EXPECT_EQ(peer.hear(), "FA 1+0 1, A 2+0 9");
    EXPECT_EQ(app.ending, Error::none);
}

TEST_P(Closing, CloseWaitStillSendsAndTakesNothingBeyondTheFin) {
    peer.send({ack | fin, 1, 1});
    peer.send({ack, 2, 1, pattern(9)});
    write(3);
    EXPECT_EQ(peer.hear(), "A 1+0 2, A 1+0 2, PA 1+3 2");
    EXPECT_TRUE(app.connection->received().empty());
}

TEST_P(Closing, LastAckEndsOnlyWithTheAckOfTheFinAndSkipsTimeWait) {
    peer.send({ack | fin, 1, 1});
    write(3);
    app.connection->close();
    peer.send({ack, 2, 4});
    EXPECT_EQ(connections(), 1U);
    peer.send({ack, 2, 5});
    EXPECT_EQ(connections(), 0U);
    EXPECT_EQ(app.ending, Error::none);
}

TEST_P(Closing, AReopenedTimeWaitStartsAboveTheOldConnection) {
    for (std::uint16_t port = 41000; port < 41020; ++port) {
        Peer client(rig, port, 80);
        ASSERT_TRUE(client.connect());
        const std::uint32_t old = client.device_initial();
        app.connection->close();
        client.send({ack | fin, 1, 2});
        client.hear();
        client.send({syn, 0});
        EXPECT_EQ(client.hear(), "A 2+0 2") << "an old SYN reopens nothing";
        client.send({syn, 1000});
        EXPECT_EQ(client.hear(), "SA 0+0 1001");
        EXPECT_TRUE(wire::after(client.device_initial(), old + 1));
        EXPECT_EQ(client.send({ack, 1001, 1}), Verdict::handled);
        client.send({rst, 1001});
    }
}

TEST_P(Closing, TimeWaitMakesWayWhenTheTableIsFull) {
    for (std::uint16_t port = 41000; port < 41020; ++port) {
        Peer client(rig, port, 80);
        ASSERT_TRUE(client.connect());
        app.connection->close();
        client.send({ack | fin, 1, 2});
    }
    EXPECT_EQ(connections(), 8U);
}

struct Way {
    const char* state;
    /// C: the application closes. A: the peer acknowledges that. F: the peer's FIN comes.
    std::string_view steps;
};

class EveryState : public ::testing::TestWithParam<Way> {
protected:
    void SetUp() override {
        ASSERT_TRUE(rig.stack.tcp().listen(80, app) && peer.connect());
        for (const char step : GetParam().steps) {
            if (step == 'C') app.connection->close(), ours = 2;
            if (step == 'A') peer.send({ack, theirs, acked = 2});
            if (step == 'F') peer.send({ack | fin, theirs++, acked});
        }
        peer.hear();
    }

    [[nodiscard]] std::string position() const {
        return std::to_string(ours) + "+0 " + std::to_string(theirs);
    }
    [[nodiscard]] static bool is_time_wait() { return GetParam().steps == "CAF"; }

    Manual app;
    Rig rig;
    Peer peer{rig, 40000, 80};
    std::uint32_t ours = 1, theirs = 1, acked = 1;
};

INSTANTIATE_TEST_SUITE_P(States, EveryState,
                         ::testing::Values(Way{"established", ""}, Way{"fin_wait_1", "C"},
                                           Way{"fin_wait_2", "CA"}, Way{"close_wait", "F"},
                                           Way{"closing", "CF"}, Way{"last_ack", "FC"},
                                           Way{"time_wait", "CAF"}),
                         [](const auto& each) { return each.param.state; });

TEST_P(EveryState, AnExactResetEndsAllButTimeWait) {
    peer.send({rst, theirs});
    EXPECT_EQ(peer.hear(), "");
    EXPECT_EQ(app.ending, is_time_wait() ? Error::none : Error::connection_reset);
    EXPECT_EQ(rig.memory.tracker.used(Resource::tcp_pcb), is_time_wait() ? 1U : 0U);
}

TEST_P(EveryState, WhatDoesNotFitIsToldWhereWeStand) {
    for (const Segment& stray : {Segment{syn, theirs - 9}, Segment{ack, theirs + 70'000, acked, pattern(1)},
                                 Segment{ack, theirs - 9, acked}, Segment{ack, theirs, ours + 1}}) {
        EXPECT_NE(peer.send(stray), Verdict::handled);
        EXPECT_EQ(peer.hear(), "A " + position());
        rig.wait(50ms);
    }
}

TEST_P(EveryState, ASegmentWithoutAnAckIsIgnored) {
    EXPECT_EQ(peer.send({fin, theirs, 0, pattern(1)}), Verdict::tcp_unexpected);
    EXPECT_EQ(peer.hear(), "");
}

TEST_P(EveryState, OnlyAnUnacknowledgedFinIsRepeated) {
    rig.wait(250ms);
    EXPECT_EQ(peer.hear(), acked == ours ? "" : "FA 1+0 " + std::to_string(theirs));
}

TEST_P(EveryState, ShuttingDownResetsAPeerThatStillWaits) {
    rig.stack.shut_down();
    EXPECT_EQ(peer.hear(), is_time_wait() ? "" : "RA " + position());
    EXPECT_EQ(app.ending, is_time_wait() ? Error::none : Error::aborted);
}

TEST_P(EveryState, APeerThatVanishesLeavesNothingBehind) {
    rig.wait(10min);
    EXPECT_EQ(rig.memory.tracker.used(Resource::tcp_pcb), 0U);
    EXPECT_EQ(app.ending, is_time_wait() ? Error::none : Error::timed_out);
}

}  // namespace
}  // namespace pbufkit::test
