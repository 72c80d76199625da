// Growing a packet, and numbers in both byte orders.
#include "pbufkit/pbuf/appender.hpp"

#include "support/memory.hpp"

namespace pbufkit::test {
namespace {

Bytes counting(std::size_t first, std::size_t count) {
    Bytes bytes;
    while (bytes.size() < count) bytes.push_back(static_cast<std::byte>(first + bytes.size()));
    return bytes;
}

TEST(LittleEndian, NumbersCrossSegments) {
    Memory memory({.pool_bufsize = 4});
    Packet packet = memory.store.allocate_pool(15).value();
    Writer writer(packet);
    EXPECT_TRUE(writer.write_le<std::uint8_t>(0xF1) && writer.write_le<std::uint16_t>(0xF3F2) &&
                writer.write_le<std::uint32_t>(0xF7F6F5F4) &&
                writer.write_le<std::uint64_t>(0xFFFEFDFCFBFAF9F8));
    EXPECT_EQ(writer.write_le<std::uint8_t>(0).error(), Error::out_of_range);
    EXPECT_EQ(bytes_of(packet), counting(0xF1, 15));

    Reader reader(packet);
    EXPECT_EQ(*reader.read_le<std::uint64_t>(), 0xF8F7F6F5F4F3F2F1);
    EXPECT_EQ(reader.read_le<std::uint64_t>().error(), Error::out_of_range);
    EXPECT_EQ(*reader.read_le<std::uint32_t>(), 0xFCFBFAF9);
    EXPECT_EQ(*reader.read_le<std::uint16_t>(), 0xFEFD);
    EXPECT_EQ(*reader.read_le<std::uint8_t>(), 0xFF);
}

class Appending : public ::testing::TestWithParam<Place> {
protected:
    Memory memory{{.pool_size = 8, .pool_bufsize = 64, .references = 1}, 600};
    Packet packet;
    Appender appender{memory.store, packet, {.place = GetParam(), .block_size = 8}};
};

INSTANTIATE_TEST_SUITE_P(InHeapAndPool, Appending, ::testing::Values(Place::heap, Place::pool));

TEST_P(Appending, NumbersInBothOrdersFollowRoomForHeaders) {
    EXPECT_TRUE(appender.write(Bytes{}));
    EXPECT_EQ(packet.segment_count(), 0U);
    EXPECT_TRUE(appender.write<std::uint16_t>(0x0102) &&
                appender.write_le<std::uint64_t>(0x0A09080706050403));
    EXPECT_EQ(bytes_of(packet), counting(1, 10));
    EXPECT_EQ(packet.segment_count(), 2U);
    EXPECT_TRUE(packet.push(headroom::transport));
}

TEST_P(Appending, RunningOutLeavesThePacketAndTheMemoryAsTheyWere) {
    const auto state = [&] {
        return std::tuple(bytes_of(packet), packet.tailroom(), memory.heap.stats().used,
                          memory.store.pool().available());
    };
    for (std::size_t size = 1; size < 700; size += 13) {
        packet = {};
        Bytes expected;
        auto before = state();
        Status written;
        while ((written = appender.write(pattern(size, expected.size())))) {
            expected = expected + pattern(size, expected.size());
            before = state();
        }
        EXPECT_EQ(written.error(), GetParam() == Place::heap ? Error::heap_full : Error::pool_empty);
        EXPECT_EQ(state(), before);
        EXPECT_EQ(bytes_of(packet), expected);
        EXPECT_EQ(packet.size(), expected.size());
    }
}

TEST_P(Appending, SharedAndConstantBytesAreLeftAlone) {
    const Packet whole = memory.packet(counting(1, 9));
    packet = whole.slice(0, 4).value();
    EXPECT_TRUE(appender.write(counting(50, 3)));
    EXPECT_EQ(bytes_of(packet), counting(1, 4) + counting(50, 3));
    EXPECT_EQ(bytes_of(whole), counting(1, 9));

    const Bytes constant = counting(1, 9);
    packet = memory.store.reference(constant).value();
    EXPECT_TRUE(packet.truncate(4) && appender.write(counting(50, 3)));
    EXPECT_EQ(constant, counting(1, 9));
}

TEST_P(Appending, ItGoesOnAfterATruncationOrAMove) {
    EXPECT_TRUE(appender.write(counting(0, 5)) && appender.write(pattern(150)) && packet.truncate(5));
    EXPECT_TRUE(appender.write(counting(5, 90)));
    const Packet first = std::exchange(packet, {});
    EXPECT_TRUE(appender.write(counting(7, 2)));
    EXPECT_EQ(bytes_of(first), counting(0, 95));
    EXPECT_EQ(bytes_of(packet), counting(7, 2));
}

TEST_P(Appending, APacketOfAnotherStoreIsRefused) {
    Memory other;
    Packet foreign = other.packet(pattern(1));
    EXPECT_EQ(Appender(memory.store, foreign).write(pattern(1)).error(), Error::wrong_store);
}

TEST(Appender, OneWriteMayExceedASegmentAndIsStillAllOrNothing) {
    Memory memory({}, 100000);
    Packet packet;
    Appender appender(memory.store, packet);
    EXPECT_EQ(appender.write(pattern(100000)).error(), Error::heap_full);
    EXPECT_EQ(memory.heap.stats().used, 0U);
    EXPECT_TRUE(appender.write(pattern(70000)));
    EXPECT_EQ(bytes_of(packet), pattern(70000));
}

}  // namespace
}  // namespace pbufkit::test
