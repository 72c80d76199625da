// What a store does when it is set up or used wrongly.
#include <functional>
#include <optional>
#include <thread>

#include "mem/heaps.hpp"
#include "pbufkit/mem/arena.hpp"

namespace pbufkit::test {
namespace {

template <class H>
void expect_blame_on_the_caller(H& heap, Checked<TlsfHeap>& checked) {
    const auto expect_newest_from = [&](bool has_worked, Origin caller = Origin::here()) {
        ASSERT_TRUE(has_worked);
        std::vector<Origin> origins;
        checked.for_each_live_block([&](const LiveBlock& block) { origins.push_back(block.allocated_at); });
        EXPECT_STREQ(origins.at(0).file, caller.file);
        EXPECT_EQ(origins.at(0).line, caller.line);
    };
    Tracker tracker;
    for (Observer* observer : std::array<Observer*, 2>{nullptr, &tracker}) {
        Bytes storage(Store::storage_size({}));
        Store store(heap, storage, {}, observer);
        expect_newest_from(store.allocate_heap(9)->size() == 9);
        expect_newest_from(store.allocate(Place::heap, 9)->size() == 9);
        expect_newest_from(store.copy_of(pattern(9), Place::heap)->size() == 9);
        Packet chain = store.allocate_pool(2000).value();
        expect_newest_from(chain.clone(Place::heap)->size() == 2000);
        expect_newest_from(chain.slice(0, 9)->size() == 9 && chain.coalesce());
        Packet slice = chain.slice(0, 9).value();
        expect_newest_from(static_cast<bool>(slice.unshare()));
    }
    Arena arena(heap, {});
    expect_newest_from(*arena.allocate(9) != nullptr);
    expect_newest_from(*arena.allocate_zeroed(2000) != nullptr);
    expect_newest_from(*allocate_zeroed(heap, 3, 3) != nullptr);
}

TEST(CheckedUnderAStore, BlamesTheCallersLine) {
    HeapUnderTest<Checked<TlsfHeap>, TlsfHeap> plain;
    expect_blame_on_the_caller(plain.heap, plain.heap);
    HeapUnderTest<Locked<Checked<TlsfHeap>, NoLock>, TlsfHeap> locked;
    expect_blame_on_the_caller(locked.heap, *locked.heap.with([](auto& inner) { return &inner; }));
}

struct Doomed {
    Memory memory;
    Bytes storage = Bytes(Store::storage_size({.references = 1}));
    std::optional<Store> store{std::in_place, memory.heap, storage, Store::Config{.references = 1}};

    void destroy_before(const Packet& /*packet*/) { store.reset(); }
};

TEST(StoreAssertions, NoKindOfPacketMayOutliveIt) {
    Doomed doomed;
    Store& store = *doomed.store;
    EXPECT_DEATH(doomed.destroy_before(*store.allocate_pool(9)), "outlives its packets");
    EXPECT_DEATH(doomed.destroy_before(*store.allocate_heap(9)), "outlives its packets");
    EXPECT_DEATH(doomed.destroy_before(*store.reference(doomed.storage)), "outlives its packets");

    const Packet of_another_store = doomed.memory.packet(pattern(9), Place::heap);
    EXPECT_TRUE(store.allocate_heap(9));
    doomed.destroy_before(of_another_store);
}

template <class Action>
void in_another_thread(Action action) {
    std::thread(action).join();
}

TEST(StoreAssertions, ASecondThreadMayNeitherAllocateNorFree) {
    Memory memory;
    Packet packet = memory.store.allocate_pool(2000).value();
    const std::vector<std::function<void()>> uses{
        [&] { EXPECT_TRUE(memory.store.allocate_pool(9)); },
        [&] { EXPECT_TRUE(memory.store.allocate_heap(9)); }, [&] { EXPECT_TRUE(packet.slice(0, 9)); },
        [&] { EXPECT_TRUE(packet.truncate(9)); }, [&] { packet = {}; }};
    for (const auto& use : uses) EXPECT_DEATH(in_another_thread(use), "one thread or interrupt only");
}

TEST(StoreAssertions, OwnershipPassesByHandOverAndWhenAThreadEnds) {
    Memory memory;
    Packet ring = memory.store.allocate_pool(9).value();
    memory.store.hand_over();
    in_another_thread([&] { ring = memory.store.allocate_heap(5).value(); });
    EXPECT_TRUE(ring.coalesce() && ring.slice(0, 5));
}

}  // namespace
}  // namespace pbufkit::test
