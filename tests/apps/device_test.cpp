#include "boards/device.hpp"

#include "pbufkit/netif/buffer_sequence.hpp"
#include "rig/faulty_wire.hpp"
#include "stack/rig.hpp"

namespace pbufkit::test {
namespace {

/// A device with a stack that answers pings, and a log of when what happened.
struct TimedDevice final : app::BoardListener {
    explicit TimedDevice(const app::DeviceConfig& timing)
        : device(memory.store, timing, *this), stack(memory.store, device, storage, config()) {
        device.attach(stack);
    }

    static StackConfig config() {
        StackConfig learning = device_config();
        learning.arp.learn_from_frames = true;
        return learning;
    }

    void note(const std::string& event) { log += event + "@" + std::to_string(now / 1us) + " "; }
    void on_verdict(const app::FrameNote& /*note*/, Verdict verdict) override { note(name(verdict)); }
    void on_sent(wire::Bytes /*frame*/, Time /*now*/) override { note("sent"); }

    void run_until(Time end) {
        while (device.next_event() <= end) device.advance(now = device.next_event());
        device.advance(now = end);
    }

    /// Of 125 bytes, which are 1000 bits.
    void ping_at(Time time) {
        run_until(time);
        const Bytes frame = ip_frame(1, 1, ping_message(pattern(83)));
        device.receive({frame, frame.size()}, {});
    }

    Memory memory{{.pool_size = 4, .pool_bufsize = 64}};
    Bytes storage = Bytes(Stack::storage_size(config()));
    app::Device device;
    Stack stack;
    Time now{};
    std::string log;
};

TEST(DeviceModel, FramesWaitTheirTurnAndKeepTheirBuffers) {
    TimedDevice it({.service_time = 50us});
    for (const Time time : {0us, 10us, 49us, 50us}) it.ping_at(time);
    it.run_until(1s);
    EXPECT_EQ(it.log, "no_buffer@49 sent@50 handled@50 sent@100 handled@100 sent@150 handled@150 ");
}

TEST(DeviceModel, AReplyKeepsItsBuffersUntilItsLastBitHasLeft) {
    TimedDevice it({.link_rate = 1'000'000, .rx_ring = 1});
    for (const Time time : {0us, 999us, 1000us}) it.ping_at(time);
    it.run_until(1s);
    EXPECT_EQ(it.log, "handled@0 no_buffer@999 sent@1000 handled@1000 sent@2000 ");
    EXPECT_EQ(it.memory.tracker.held(Resource::pbuf_pool, Holder::rx_ring), 1U);
}

TEST(Ring, KeepsItsOrderAroundTheEndAndDestroysWhatIsLeft) {
    const auto shared = std::make_shared<int>();
    {
        app::Ring<std::pair<int, std::shared_ptr<int>>> ring(3);
        for (int i = 0; i < 10; ++i) {
            ring.push(i, shared);
            ASSERT_EQ(ring.full(), i >= 2);
            if (i < 2) continue;
            ASSERT_EQ(ring.front().first, i - 2);
            ring.pop();
        }
        EXPECT_EQ(shared.use_count(), 3);
    }
    EXPECT_EQ(shared.use_count(), 1);
    EXPECT_TRUE(app::Ring<int>(0).full());
}

TEST(FaultyWire, TheSeedDecidesLossDuplicationAndOrder) {
    const auto arrivals = [&](std::uint64_t seed) {
        app::FaultyWire wire({1ms, 0.2, 0.1, 0.1}, seed);
        std::vector<std::size_t> sizes;
        for (int i = 1; i <= 1000; ++i) {
            const Bytes frame = pattern(static_cast<std::size_t>(i));
            wire.send({frame, frame.size()}, i * 100us);
        }
        while (wire.next_arrival() != never) sizes.push_back(wire.receive().frame.length);
        return sizes;
    };
    const std::vector<std::size_t> sizes = arrivals(1);
    EXPECT_EQ(sizes, arrivals(1));
    EXPECT_NE(sizes, arrivals(2));
    EXPECT_NEAR(static_cast<double>(sizes.size()), 880, 50);
    EXPECT_FALSE(std::is_sorted(sizes.begin(), sizes.end()));
}

TEST(BufferSequence, AMutableOneLetsAsioFillOnlyWhatIsWritable) {
    static_assert(boost::asio::is_mutable_buffer_sequence<MutableBufferSequence>::value);
    static_assert(!boost::asio::is_mutable_buffer_sequence<BufferSequence>::value);
    Memory memory({.pool_bufsize = 64, .references = 1});
    const Bytes content = pattern(150);
    Packet packet = memory.store.allocate_pool(150, 20).value();
    EXPECT_EQ(
        boost::asio::buffer_copy(MutableBufferSequence::of(packet).value(), boost::asio::buffer(content)),
        150U);
    EXPECT_EQ(bytes_of(packet), content);

    const Packet slice = packet.slice(149, 1).value();
    EXPECT_EQ(MutableBufferSequence::of(packet).error(), Error::shared);
    Packet constant = memory.store.reference(content).value();
    EXPECT_EQ(MutableBufferSequence::of(constant).error(), Error::read_only);
}

TEST(BufferSequence, GivesAsioTheSegments) {
    static_assert(boost::asio::is_const_buffer_sequence<BufferSequence>::value);
    Memory memory({.pool_bufsize = 64});
    const Packet packet = memory.packet(pattern(150));
    Bytes copy(150);
    EXPECT_EQ(boost::asio::buffer_copy(boost::asio::buffer(copy), BufferSequence(packet)), 150U);
    EXPECT_EQ(copy, pattern(150));
    EXPECT_EQ((*std::prev(BufferSequence(packet).end())).size(), 22U);
}

}  // namespace
}  // namespace pbufkit::test
