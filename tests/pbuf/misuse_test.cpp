// What a store does when it is set up or used wrongly.
#include <future>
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

}  // namespace
}  // namespace pbufkit::test
