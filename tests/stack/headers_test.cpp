// Where TCP's headers go: in front of their data when that is safe, and otherwise in a block of their own.
#include "stack/dialogue.hpp"

namespace pbufkit::test {
namespace {

struct TcpHeaders : testing::Test {
    TcpHeaders() {
        EXPECT_TRUE(peer.connect());
        rig.keeps_packets = true;
    }

    Rig rig;
    Peer peer{rig};
};

TEST_F(TcpHeaders, GoInFrontOfTheDataWhileTheHeapIsAmple) {
    peer.send({ack, 1, 1, pattern(100)});
    ASSERT_EQ(peer.hear(), "PA 1+100 101");
    EXPECT_EQ(rig.kept.at(0).segment_count(), 1U);
    EXPECT_EQ(rig.kept.at(0).charge().heap_bytes, rig.memory.heap.stats().used);
}

TEST_F(TcpHeaders, LeaveAFrameAloneThatTheDriverStillHas) {
    peer.send({ack, 1, 1, pattern(100)});
    const Bytes first = bytes_of(rig.kept.at(0));
    peer.send({ack, 101, 81});  // The headers for the rest would fit over the bytes that this acknowledges.
    rig.sent.clear();
    rig.wait(1s);
    const std::vector<Segment> again = peer.receive();
    EXPECT_EQ(again.at(0).sequence, 81U);
    EXPECT_EQ(again.at(0).data, Bytes(first.end() - 20, first.end()));
    EXPECT_EQ(rig.kept.at(1).segment_count(), 2U);
    EXPECT_EQ(bytes_of(rig.kept.at(0)), first);
}

TEST_F(TcpHeaders, AreWrittenAnewWhenTheDriverHasLetGo) {
    peer.send({ack, 1, 1, pattern(100)});
    rig.kept.clear();
    rig.sent.clear();
    rig.wait(1s);
    EXPECT_EQ(peer.receive().at(0).data, pattern(100));
    EXPECT_EQ(rig.kept.at(0).segment_count(), 1U);
}

TEST_F(TcpHeaders, GiveTheDriverNoWayToWriteIntoTheQueue) {
    peer.send({ack, 1, 1, pattern(100)});
    Packet frame = std::move(rig.kept.at(0));
    ASSERT_TRUE(frame.pull(headroom::transport + 60));
    EXPECT_EQ(frame.push(4).error(), Error::shared);
    EXPECT_TRUE(
        rig.stack.udp().send(std::move(frame), {Ipv4Address::of(192, 0, 2, 1), 9}, 9));  // As a tunnel would.
    rig.sent.clear();
    rig.wait(1s);
    EXPECT_EQ(peer.receive().at(0).data, pattern(100));
}

TEST(TaggedTcpHeaders, GiveTheDriverNoWayToWriteIntoTheQueue) {
    StackConfig config = device_config();
    config.accepts_any_vlan = true;
    Rig rig(config);
    Peer peer(rig);
    ASSERT_TRUE(peer.connect());
    const Bytes arp = arp_frame(1, 2);
    rig.input(part(arp, 0, 12) + big_endian(0x8100'0005U, 4) + part(arp, 12));
    rig.keeps_packets = true;
    peer.send({ack, 1, 1, pattern(100)});
    Packet& frame = rig.kept.at(0);
    ASSERT_EQ(frame.segment_count(), 2U) << "only the TCP header fits in front of the data";
    ASSERT_TRUE(frame.drop_front(frame.size() - 40));
    EXPECT_EQ(frame.push(4).error(), Error::shared);
}

}  // namespace
}  // namespace pbufkit::test
