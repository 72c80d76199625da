#include <map>

#include "pbufkit/mem/libc_heap.hpp"
#include "pbufkit/pbuf/cursor.hpp"
#include "pbufkit/pbuf/packet_queue.hpp"
#include "pbufkit/pbuf/search.hpp"
#include "support/memory.hpp"
#include "support/table.hpp"

namespace pbufkit::test {
namespace {

class PacketTest : public ::testing::Test {
protected:
    Memory memory{{.pool_size = 16, .pool_bufsize = 64, .descriptors = 300, .references = 4}};
    Store& store = memory.store;
    const Bytes content = pattern(150);
};

TEST(PacketGeometry, EveryRowIsLwips) {
    const std::map<std::string, std::size_t> layers{{"transport", headroom::transport},
                                                    {"ip", headroom::ip},
                                                    {"link", headroom::link},
                                                    {"raw", headroom::raw}};
    const auto rows = read_table("pbuf-geometry.tsv");
    ASSERT_EQ(rows.size(), 224U);
    for (const auto& row : rows) {
        Memory memory({.pool_size = 32, .pool_bufsize = std::stoul(row[0])});
        const Packet packet = *memory.store.allocate(row[1] == "pool" ? Place::pool : Place::heap,
                                                     std::stoul(row[3]), layers.at(row[2]));
        std::string lengths;
        for (const auto segment : packet) {
            lengths += (lengths.empty() ? "" : ",") + std::to_string(segment.size());
        }
        EXPECT_EQ((std::vector{row[0], row[1], row[2], row[3], std::to_string(packet.headroom()),
                               std::to_string(memory.heap.stats().used),
                               std::to_string(memory.store.pool().stats().used), lengths}),
                  row);
    }
}

TEST_F(PacketTest, AChainThatDoesNotFitTakesNothing) {
    EXPECT_EQ(store.allocate_pool(16 * 64 + 1).error(), Error::pool_empty);
    EXPECT_EQ(std::pair(store.pool().stats().peak, store.pool().stats().failures), std::pair(0UL, 1UL));
    EXPECT_EQ(store.allocate_pool(SIZE_MAX).error(), Error::bad_size);
    EXPECT_EQ(store.allocate_pool(1, SIZE_MAX).error(), Error::bad_size);
    EXPECT_EQ(store.allocate_heap(65535, 4).error(), Error::bad_size);
    EXPECT_EQ(store.allocate_heap(8, SIZE_MAX - 2).error(), Error::bad_size);
}

TEST_F(PacketTest, SharedBytesCanBeNarrowedButNotWritten) {
    Packet packet = memory.packet(content, Place::heap, 20);
    Writer made_before(packet);
    Packet slice = *packet.slice(10, 100);
    EXPECT_EQ(packet.push(4).error(), Error::shared);
    EXPECT_EQ(slice.copy_in(0, pattern(1)).error(), Error::shared);
    EXPECT_EQ(made_before.write(std::uint8_t{1}).error(), Error::shared);
    EXPECT_TRUE(packet.truncate(5));
    EXPECT_EQ(bytes_of(slice), part(content, 10, 100));
    EXPECT_TRUE(slice.unshare());
    EXPECT_TRUE(packet.push(20) && slice.copy_in(0, pattern(1)));
}

TEST_F(PacketTest, TheReferenceCountCannotWrap) {
    const Packet packet = memory.packet(content, Place::heap);
    std::vector<Packet> slices(254);
    for (Packet& slice : slices) slice = *packet.slice(0, 1);
    EXPECT_EQ(packet.slice(0, 1).error(), Error::too_many_references);
}

TEST_F(PacketTest, JoiningItselfOrAnotherStoresPacketIsRefused) {
    Memory other;
    Packet packet = memory.packet(content);
    Packet foreign = other.packet(content);
    Packet& same = packet;
    EXPECT_EQ(packet.append(std::move(foreign)).error(), Error::wrong_store);
    EXPECT_EQ(packet.append(std::move(same)).error(), Error::shared);
    EXPECT_EQ(bytes_of(packet), content);
    EXPECT_EQ(other.store.pool().stats().used, 1U);
}

TEST_F(PacketTest, ShrinkingGivesTheHeapItsTailBack) {
    Packet packet = *store.allocate_heap(1000);
    EXPECT_TRUE(packet.truncate(98));
    EXPECT_EQ(packet.tailroom(), 902U);
    packet.shrink_to_fit();
    EXPECT_EQ(packet.tailroom(), 2U);
    EXPECT_EQ(memory.heap.stats().used, 8U + 16 + 100);
    EXPECT_EQ(memory.tracker.used(Resource::heap), memory.heap.stats().used);
}

TEST_F(PacketTest, AnAdoptedBufferMayBeNull) {
    Packet nothing = store.adopt({}).value();
    EXPECT_TRUE(nothing.push(0).value().empty());
    EXPECT_EQ(nothing.push(1).error(), Error::no_room);
}

TEST_F(PacketTest, OutsideBytesAreReadOnlyLentOrAdopted) {
    EXPECT_EQ(store.reference(content)->copy_in(0, pattern(1)).error(), Error::read_only);
    Packet lent = *store.borrow(content);
    std::array<PacketQueue<>::Entry, 1> entries;
    PacketQueue<> queue(entries, Holder::tx_queue);
    EXPECT_EQ(queue.push(*lent.slice(1, 2)).error(), Error::borrowed);
    EXPECT_TRUE(lent.unshare() && queue.push(std::move(lent)));

    Bytes dma = content;
    int releases = 0;
    Packet adopted =
        *store.adopt({dma, 10, 100, [](void* count) { ++*static_cast<int*>(count); }, &releases});
    EXPECT_EQ(adopted.push(10)->data(), dma.data());
    Packet slice = *adopted.slice(5, 5);
    adopted = {};
    EXPECT_EQ(releases, 0);
    slice = {};
    EXPECT_EQ(releases, 1);
}

TEST_F(PacketTest, ContiguousCopiesOnlyAcrossSegments) {
    const Packet packet = memory.packet(content);
    Bytes scratch(10);
    EXPECT_EQ(packet.contiguous(4, 60, {})->data(), packet.front().data() + 4);
    EXPECT_EQ(packet.contiguous(60, 10, scratch)->data(), scratch.data());
    EXPECT_EQ(scratch, part(content, 60, 10));
    EXPECT_EQ(packet.contiguous(60, 11, scratch).error(), Error::no_room);
    EXPECT_EQ(packet.contiguous(SIZE_MAX, 2, scratch).error(), Error::out_of_range);
}

TEST_F(PacketTest, CursorsCrossSegmentsAndFailWithoutMoving) {
    Packet packet = memory.packet(Bytes(70));
    Writer writer(packet);
    EXPECT_TRUE(writer.skip(62) && writer.write(std::uint32_t{0x01020304}));
    EXPECT_EQ(writer.write(std::uint64_t{1}).error(), Error::out_of_range);
    EXPECT_EQ(bytes_of(packet)[64], std::byte{3});
    Reader reader(packet);
    EXPECT_TRUE(reader.skip(63));
    EXPECT_EQ(reader.read<std::uint64_t>().error(), Error::out_of_range);
    EXPECT_EQ(*reader.read<std::uint16_t>(), 0x0203);
}

TEST_F(PacketTest, ComparesAndFindsAcrossSegments) {
    const Packet packet = memory.packet(content);
    EXPECT_TRUE(equal(packet, memory.packet(content, Place::heap)));
    EXPECT_FALSE(equal(packet, memory.packet(pattern(150, 1))));
    EXPECT_TRUE(std::is_eq(compare(packet, 60, part(content, 60, 10))));
    EXPECT_TRUE(std::is_lt(compare(packet, 149, part(content, 149) + Bytes(1))));
    EXPECT_TRUE(std::is_gt(compare(packet, 1, Bytes(9))));
    EXPECT_EQ(find(packet, part(content, 62, 8)), 62U);
    EXPECT_EQ(find(packet, part(content, 62, 8), 63), std::nullopt);
    EXPECT_EQ(find(packet, {}, 150), 150U);
}

TEST_F(PacketTest, AQueuePaysForCapacityAndRefundsIt) {
    Budget budget({.buffers = 2, .heap_bytes = 0, .descriptors = 0});
    std::array<PacketQueue<int>::Entry, 4> entries;
    PacketQueue<int> queue(entries, Holder::echo_queue, &budget);
    EXPECT_TRUE(queue.push(memory.packet(pattern(1)), 1) && queue.push(memory.packet(pattern(1)), 2));
    EXPECT_EQ(queue.push(memory.packet(pattern(1))).error(), Error::over_budget);
    EXPECT_EQ(memory.tracker.held(Resource::pbuf_pool, Holder::echo_queue), 2U);
    queue.pop();
    EXPECT_EQ(std::pair(queue.front().note, budget.used().buffers), std::pair(2, 1U));
}

TEST_F(PacketTest, ASharedBlockCountsForItsOldestHolder) {
    Packet packet = *store.allocate_pool(10, 0, Holder::tcp_unacked);
    Packet older = *packet.slice(0, 5, Holder::tx_queue);
    const Packet newer = *packet.slice(0, 5, Holder::arp_queue);
    const auto holder = [&] { return memory.tracker.blocks(Resource::pbuf_pool).at(0).holder; };
    EXPECT_EQ(holder(), Holder::tcp_unacked);
    packet = {};
    EXPECT_EQ(holder(), Holder::tx_queue);
    older = {};
    EXPECT_EQ(holder(), Holder::arp_queue);
    EXPECT_EQ(memory.tracker.blocks_at_peak(Resource::pbuf_pool).at(0).holder, Holder::tcp_unacked);
}

TEST_F(PacketTest, TheLeakReportGivesHolderOriginAndAge) {
    memory.tracker.set_origin(42);
    const Packet leaked = *store.allocate_heap(100, 0, Holder::reassembly);
    memory.tracker.set_time(std::chrono::milliseconds{1500});
    EXPECT_EQ(memory.tracker.leak_report(), "reassembly: 124 of heap, origin 42, age 1.5 s\n");
}

TEST(PacketOnLibcHeap, IsReachedThroughARecord) {
    LibcHeap heap({1000});
    const Store::Config config{.references = 2};
    Bytes storage(Store::storage_size(config));
    Store store(heap, storage, config);
    Packet slice = *store.copy_of(pattern(100), Place::heap, 14)->slice(1, 99);
    EXPECT_EQ(bytes_of(slice), part(pattern(100), 1));
    EXPECT_EQ(slice.charge(), (Charge{0, 132, 1}));
    slice = {};
    EXPECT_EQ(heap.stats().used + store.reference_pool().stats().used, 0U);
}

}  // namespace
}  // namespace pbufkit::test
