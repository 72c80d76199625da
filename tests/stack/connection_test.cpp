// What an application can ask of a connection.
#include "stack/dialogue.hpp"

namespace pbufkit::test {
namespace {

using Connection = Dialogue;
INSTANTIATE_TEST_SUITE_P(Policies, Connection, both_policies);

TEST_P(Connection, AHandleKnowsThatItsPlaceHasGoneToAnother) {
    const TcpConnection* place = app.connection;
    const TcpHandle handle = app.connection->handle();
    app.connection->close();
    peer.send({ack | fin, 1, 2, pattern(10)});
    ASSERT_EQ(handle.get(), place);
    handle.get()->consume(10);
    EXPECT_FALSE(handle);
    rig.wait(3min);
    EXPECT_FALSE(handle);

    rig.sent.clear();
    ASSERT_TRUE(Peer(rig, 40001, 80).connect());
    ASSERT_EQ(app.connection, place);
    EXPECT_FALSE(handle);
    EXPECT_FALSE(TcpHandle{});
}

TEST_P(Connection, ARefusedOneIsResetAndTakesNothing) {
    app.refused_port = 40001;
    Peer unwanted(rig, 40001, 80);
    unwanted.send({.flags = syn});
    EXPECT_EQ(unwanted.hear(), "RA 0+0 1");
    EXPECT_EQ(rig.memory.tracker.peak(Resource::tcp_pcb), 1U);
}

TEST_P(Connection, AcknowledgedBytesAreCountedOnceAndTheFinIsNot) {
    write(100);
    app.connection->close();
    peer.send({ack, 1, 41});
    peer.send({ack, 1, 41});
    EXPECT_EQ(app.acknowledged, 40U);
    peer.send({ack, 1, 102});
    EXPECT_EQ(app.acknowledged, 100U);
}

TEST_P(Connection, SendSpaceShrinksAndComesBack) {
    EXPECT_EQ(app.connection->send_space(), 5840U);
    write(5840);
    EXPECT_EQ(app.connection->send_space(), 0U);
    app.connection->await_writable();
    peer.send({ack, 1, 1461});
    EXPECT_EQ(app.writable_calls, 1);
    EXPECT_EQ(app.connection->send_space(), 1460U);
    app.connection->close();
    EXPECT_EQ(app.connection->send_space(), 0U);
}

TEST(SendSpace, IsTakenInFullWhateverTheOthersHold) {
    for (const std::size_t first_write : {0U, 1U, 100U, 1000U, 1461U, 3000U}) {
        Manual app;
        Rig rig;
        ASSERT_TRUE(rig.stack.tcp().listen(80, app));
        for (std::uint16_t port = 40000; port < 40008; ++port) {
            ASSERT_TRUE(Peer(rig, port, 80).connect());
            const std::size_t taken = *app.connection->send(pattern(first_write));
            const std::size_t space = app.connection->send_space();
            EXPECT_GT(taken + space, 0U);
            EXPECT_EQ(*app.connection->send(pattern(space)), space);
        }
    }
}

TEST_P(Connection, APacketIsSentFromWhereItLiesAndKeptUntilAcknowledged) {
    const Bytes constant = pattern(2000);
    Packet packet = rig.memory.packet(pattern(100, 1));
    ASSERT_TRUE(packet.append(rig.memory.store.allocate_pool(0).value()));
    ASSERT_TRUE(packet.append(rig.memory.store.reference(constant).value()));
    app.connection->set_no_delay(true);
    ASSERT_TRUE(app.connection->send_without_copy(std::move(packet)));
    EXPECT_EQ(rig.memory.heap.stats().used, 0U);
    write(7);

    Bytes sent;
    for (const Segment& segment : peer.receive()) sent = sent + segment.data;
    EXPECT_EQ(sent, pattern(100, 1) + constant + pattern(7));
    peer.send({ack, 1, 2100});
    EXPECT_EQ(rig.memory.store.reference_pool().stats().used, 1U);
    peer.send({ack, 1, 2101});
    EXPECT_EQ(rig.memory.store.reference_pool().stats().used, 0U);
}

TEST_P(Connection, APacketThatIsRefusedStaysWithTheCaller) {
    const Bytes lent = pattern(10);
    const auto offer = [&](Packet& packet) {
        return app.connection->send_without_copy(std::move(packet)).error();
    };
    Packet borrowed = rig.memory.store.borrow(lent).value();
    EXPECT_EQ(offer(borrowed), Error::borrowed);
    write(5840);
    Packet packet = rig.memory.packet(lent);
    EXPECT_EQ(offer(packet), Error::would_block);
    EXPECT_EQ(bytes_of(packet), lent);
    peer.send({ack, 1, 1461});
    EXPECT_EQ(app.writable_calls, 1);
    EXPECT_EQ(offer(packet), Error::none);
}

TEST(SendWithoutCopy, CannotPinThePool) {
    Manual app;
    Rig rig;
    ASSERT_TRUE(rig.stack.tcp().listen(80, app) && Peer(rig, 40000, 80).connect());
    const auto send = [&](std::size_t size) {
        return app.connection->send_without_copy(rig.memory.packet(pattern(size))).error();
    };
    EXPECT_EQ(send(15 * 1536), Error::over_budget);
    for (int i = 0; i < 9; ++i) EXPECT_EQ(send(1), Error::none);
    EXPECT_EQ(send(1), Error::would_block);
}

}  // namespace
}  // namespace pbufkit::test
