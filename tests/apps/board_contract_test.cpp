// What the rig expects of every board.
#include "boards/stack_board.hpp"
#include "rig/board_config.hpp"
#include "rig/child_board.hpp"
#include "rig/echo_services.hpp"
#include "stack/rig.hpp"

namespace pbufkit::test {
namespace {

enum class BoardKind : std::uint8_t { built_in, child };

class BoardContract : public testing::TestWithParam<BoardKind>, public app::BoardListener {
protected:
    BoardContract() {
        settings.pool_size = 4;
        settings.link_rate = 1'000'000;
        settings.mac = device_config().mac;
    }

    void start() {
        const app::BoardConfig config = board_config(settings, {.is_replay = true});
        if (GetParam() == BoardKind::child) {
            board = std::make_unique<app::ChildBoard>(program, config, *this, tracker);
        } else {
            board = std::make_unique<app::StackBoard>(config, *this, &tracker, [config](Stack& stack) {
                return std::make_unique<app::EchoServices>(stack, config);
            });
        }
        board->start();
    }

    /// Of 125 bytes, which take a millisecond on the wire.
    void ping(std::uint64_t number) { receive(ip_frame(1, 1, ping_message(pattern(83))), number); }
    void receive(const Bytes& frame, std::uint64_t number) {
        board->receive({frame, frame.size()}, {.number = number});
    }

    void on_time(Time time) override {
        EXPECT_GE(time, now);
        now = time;
    }
    void on_verdict(const app::FrameNote& note, Verdict verdict) override {
        log += std::to_string(note.number) + ":" + name(verdict) + "@" + std::to_string(now / 1us) + " ";
    }
    void on_sent(wire::Bytes frame, Time time) override {
        EXPECT_EQ(time, now);
        sent.emplace_back(frame.begin(), frame.end());
    }

    app::Settings settings;
    app::Program program{{PBUFKIT_ECHO_APP}};
    Tracker tracker;
    std::unique_ptr<app::Board> board;
    Time now{};
    std::string log;
    std::vector<Bytes> sent;
};

TEST_P(BoardContract, ListsTheResourcesThatItWasGiven) {
    start();
    const app::Inventory inventory = board->inventory();
    EXPECT_EQ(inventory.capacities[static_cast<std::size_t>(Resource::pbuf_pool)], 4U);
    EXPECT_EQ(inventory.heap.capacity, 16000U);
    EXPECT_TRUE(board->addresses6().front().address.is_link_local());
}

TEST_P(BoardContract, GivesEachFrameOneVerdictAtItsOwnTime) {
    start();
    board->advance(1ms);
    for (std::uint64_t number = 1; number <= 5; ++number) ping(number);
    receive(Bytes(2000), 6);
    board->advance(1s);
    EXPECT_EQ(
        log, "5:no_buffer@1000 6:oversize@1000 1:handled@1050 2:handled@1100 3:handled@1150 4:handled@1200 ");
    EXPECT_EQ(now, 1s);
}

TEST_P(BoardContract, DoesNothingBeforeItsNextDeadline) {
    start();
    ping(1);
    EXPECT_EQ(board->next_deadline(), 50us);
    board->advance(1049us);
    EXPECT_TRUE(sent.empty() && board->has_frames_waiting());
    EXPECT_EQ(board->next_deadline(), 1050us);
    board->advance(1050us);
    EXPECT_EQ(sent.at(0).size(), 125U);
    EXPECT_FALSE(board->has_frames_waiting());
}

TEST_P(BoardContract, TellsTheObserverWhoHoldsEachBlockAndHoldsNoneOnceStopped) {
    settings.rx_ring = 1;
    start();
    ping(1);
    ping(2);
    board->advance(50us);
    for (const Holder holder : {Holder::rx_ring, Holder::rx_queue, Holder::tx_queue})
        EXPECT_EQ(tracker.held(Resource::pbuf_pool, holder), 1U) << name(holder);
    board->shut_down();
    board->stop();
    EXPECT_EQ(tracker.leak_report(), "");
    EXPECT_TRUE(board->inventory().has_stopped);
}

TEST_P(BoardContract, LosesNothingOfAnAdvanceInWhichVeryMuchHappens) {
    settings.pool_size = 3000;
    start();
    for (std::uint64_t number = 1; number <= 3000; ++number) ping(number);
    board->advance(10s);
    EXPECT_EQ(sent.size(), 3000U);
    EXPECT_EQ(sent.back().back(), pattern(83).back());
    EXPECT_EQ(tracker.used(Resource::pbuf_pool), 0U);
}

INSTANTIATE_TEST_SUITE_P(Each, BoardContract, testing::Values(BoardKind::built_in, BoardKind::child));

TEST(EventCheck, RefusesWhatNoStoreCouldHaveSaid) {
    namespace protocol = app::protocol;
    app::EventCheck check(app::board_config({}, {}));
    const BlockId buffer{Resource::pbuf_pool, 3};
    const BlockId slice{Resource::descriptors, 0};
    EXPECT_FALSE(check.accepts(protocol::Release{buffer}));
    EXPECT_FALSE(check.accepts(protocol::Allocate{{Resource::pbuf_pool, 1U << 30U}, 1}));
    EXPECT_FALSE(check.accepts(protocol::HandOver{}));
    EXPECT_TRUE(check.accepts(protocol::Allocate{buffer, 1}) && check.accepts(protocol::Allocate{slice, 1}));
    EXPECT_TRUE(check.accepts(protocol::Share{slice, buffer}));
    EXPECT_FALSE(check.accepts(protocol::Release{buffer}));
    EXPECT_TRUE(check.accepts(protocol::Release{slice}) && check.accepts(protocol::Release{buffer}));
}

}  // namespace
}  // namespace pbufkit::test
