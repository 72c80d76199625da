#include "pbufkit/mem/arena.hpp"

#include "mem/heaps.hpp"

namespace pbufkit::test {
namespace {

class ArenaTest : public ::testing::Test {
protected:
    void TearDown() override {
        arena.reset();
        EXPECT_EQ(made.heap.stats().used + made.heap.stats().illegal_frees, 0U);
    }

    HeapUnderTest<FirstFitHeap> made{16000, 1};
    std::optional<Arena> arena{std::in_place, made.heap, Arena::Config{512}};
};

TEST_F(ArenaTest, BumpsAlignedOrTight) {
    const std::byte* first = *arena->allocate_unaligned(3);
    EXPECT_EQ(*arena->allocate_unaligned(1), first + 3);
    EXPECT_EQ(*arena->allocate(1), first + alignof(void*));
    EXPECT_EQ(detail::address_of(*arena->allocate(10, 128)) % 128, 0U);
    EXPECT_EQ(detail::address_of(*arena->allocate(400, 256)) % 256, 0U);
    EXPECT_EQ((*arena->allocate_zeroed(9))[8], std::byte{0});
    EXPECT_EQ(arena->allocate(1, 3).error(), Error::bad_size);
    EXPECT_EQ(arena->allocate(SIZE_MAX).error(), Error::heap_full);
}

TEST_F(ArenaTest, FirstRetiresABlockWhenTheEighthIsMade) {
    for (std::size_t blocks = 1; blocks <= 10; ++blocks) {
        EXPECT_TRUE(arena->allocate(arena->max_small()));
        EXPECT_EQ(arena->stats().blocks, blocks);
        EXPECT_EQ(arena->stats().retired_blocks, blocks < 8 ? 0 : blocks - 7);
    }
}

TEST_F(ArenaTest, LargeAllocationsCanGoBackEarly) {
    std::byte* small = *arena->allocate(8);
    const std::size_t before = made.heap.stats().used;
    std::byte* large = *arena->allocate(arena->max_small() + 1);
    EXPECT_EQ(arena->stats().large_allocations, 1U);
    EXPECT_EQ(arena->free_large(small).error(), Error::foreign_pointer);
    EXPECT_TRUE(arena->free_large(large));
    EXPECT_EQ(arena->free_large(large).error(), Error::foreign_pointer);
    EXPECT_EQ(made.heap.stats().used, before);
}

TEST_F(ArenaTest, ResetRunsCleanupsNewestFirstOnceAndRewinds) {
    static std::string order;
    order.clear();
    const auto note = [](void* letter) { order += *static_cast<char*>(letter); };
    std::byte* start = *arena->allocate(3);
    std::memcpy(start, "abc", 3);
    EXPECT_TRUE(arena->add_cleanup(note, start));
    Arena::Cleanup* early = *arena->add_cleanup(note, start + 1);
    EXPECT_TRUE(arena->add_cleanup(note, start + 2));
    EXPECT_TRUE(arena->allocate(5000));
    early->run();
    arena->reset();
    arena->reset();
    EXPECT_EQ(order, "bca");
    EXPECT_EQ(arena->stats().large_allocations, 0U);
    EXPECT_EQ(*arena->allocate(3), start);
}

TEST_F(ArenaTest, ALargeBlockGoesBackIfItsNodeCannotBeMade) {
    EXPECT_EQ(arena->allocate(15900).error(), Error::heap_full);
    EXPECT_EQ(made.heap.stats().used, 0U);
}

}  // namespace
}  // namespace pbufkit::test
