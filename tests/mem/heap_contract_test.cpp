#include "mem/heaps.hpp"
#include "pbufkit/mem/heap_ref.hpp"
#include "support/properties.hpp"

namespace pbufkit::test {
namespace {

template <class Made>
class HeapContract : public ::testing::Test {
protected:
    void TearDown() override {
        EXPECT_TRUE(made.heap.check());
        EXPECT_EQ(made.heap.stats().used, 0U);
    }

    Made made;
};
TYPED_TEST_SUITE(HeapContract, AllHeaps);

TYPED_TEST(HeapContract, CountsUsePeakAndFootprint) {
    auto& heap = this->made.heap;
    std::byte* block = *heap.allocate(100);
    const std::size_t footprint = heap.footprint(block);
    EXPECT_GE(footprint, 100U);
    EXPECT_EQ(heap.stats().used, footprint);
    EXPECT_TRUE(heap.free(block));
    EXPECT_EQ(heap.stats().peak, footprint);
    EXPECT_GE(heap.stats().extent, footprint);
}

TYPED_TEST(HeapContract, ZeroBytesAndNullAreNoFailures) {
    EXPECT_EQ(this->made.heap.allocate(0).error(), Error::bad_size);
    EXPECT_TRUE(this->made.heap.free(nullptr));
    EXPECT_EQ(this->made.heap.stats().failures, 0U);
}

TYPED_TEST(HeapContract, SizesThatCouldOverflowFailAndCount) {
    auto& heap = this->made.heap;
    for (const std::size_t size :
         {std::size_t{16001}, std::size_t{UINT32_MAX}, std::size_t{UINT32_MAX} + 9, SIZE_MAX - 7, SIZE_MAX}) {
        EXPECT_EQ(heap.allocate(size).error(), Error::heap_full) << size;
    }
    EXPECT_EQ(allocate_zeroed(heap, SIZE_MAX / 2 + 2, 2).error(), Error::heap_full);
    EXPECT_EQ(heap.stats().failures, 6U);
    std::byte* block = *heap.allocate(10);
    EXPECT_EQ(heap.trim(block, SIZE_MAX).error(), Error::bad_size);
    EXPECT_TRUE(heap.free(block));
}

TYPED_TEST(HeapContract, ZeroedAllocationClearsOldBytes) {
    HeapRef heap = this->made.heap;
    std::byte* block = *heap.allocate(60);
    std::memset(block, 0xEE, 60);
    EXPECT_TRUE(heap.free(block));
    block = *allocate_zeroed(heap, 6, 10);
    EXPECT_EQ(Bytes(block, block + 60), Bytes(60));
    EXPECT_TRUE(heap.free(block));
}

TYPED_TEST(HeapContract, MisuseIsRefusedCountedAndReported) {
    auto& heap = this->made.heap;
    std::byte* before = *heap.allocate(40);
    std::byte* freed = *heap.allocate(40);
    std::byte* kept = *allocate_zeroed(heap, 1, 64);
    EXPECT_TRUE(heap.free(before));
    EXPECT_TRUE(heap.free(freed));  // It merges into the hole before it.
    int elsewhere = 0;
    EXPECT_FALSE(heap.free(freed));
    EXPECT_FALSE(heap.free(&elsewhere));
    EXPECT_FALSE(heap.free(kept + 32));
    EXPECT_FALSE(heap.trim(kept + 1, 8));
    EXPECT_EQ(this->made.misuses, (std::vector{Error::double_free, Error::foreign_pointer,
                                               Error::interior_pointer, Error::interior_pointer}));
    EXPECT_EQ(heap.stats().illegal_frees, 4U);
    EXPECT_TRUE(heap.free(kept));
}

#ifdef PBUFKIT_ASAN
TYPED_TEST(HeapContract, SanitizerStopsAtUseAfterFreeAndOverrun) {
    auto& heap = this->made.heap;
    volatile std::byte* block = *heap.allocate(32);
    std::byte* neighbour = *heap.allocate(32);
    const bool has_guard = heap.footprint(neighbour) > 64 && heap.footprint(neighbour) != 128;
    EXPECT_DEATH(block[has_guard ? 40 : 32] = std::byte{1}, "AddressSanitizer");
    EXPECT_TRUE(heap.free(const_cast<std::byte*>(block)));
    EXPECT_DEATH(block[8] = std::byte{1}, "AddressSanitizer");
    EXPECT_TRUE(heap.free(neighbour));
}
#endif

/// The model is a list of blocks with their contents: if blocks overlapped, one would change another.
template <class H>
class HeapModel {
public:
    explicit HeapModel(H& heap) : heap_(heap) {}

    void apply(const RandomStep& step) {
        if (step[0] % 8 < 4 || live_.empty()) return allocate(1 + step[1] % (step[2] % 4 == 0 ? 1500U : 90U));
        const auto block = live_.begin() + static_cast<std::ptrdiff_t>(step[1] % live_.size());
        RC_ASSERT(std::equal(block->second.begin(), block->second.end(), block->first));
        if (step[0] % 8 == 4) {
            block->second.resize(step[2] % (block->second.size() + 1));
            RC_ASSERT(static_cast<bool>(heap_.trim(block->first, block->second.size())));
        } else {
            RC_ASSERT(static_cast<bool>(heap_.free(block->first)));
            live_.erase(block);
        }
    }

    void check() const {
        std::size_t footprints = 0;
        std::size_t walked = 0;
        for (const auto& block : live_) footprints += heap_.footprint(block.first);
        heap_.walk([&](const Block& block) { walked += block.used ? block.size : 0; });
        RC_ASSERT(heap_.check());
        RC_ASSERT(heap_.stats().used == footprints && walked == footprints);
    }

    [[nodiscard]] bool empty() const { return live_.empty(); }

private:
    void allocate(std::size_t size) {
        const bool should_fit = size <= heap_.largest_hole();
        const Result<std::byte*> block = heap_.allocate(size);
        RC_ASSERT(static_cast<bool>(block) == should_fit);
        if (!block) return;
        RC_ASSERT(detail::address_of(*block) % heap_.alignment() == 0U);
        const Bytes& content = live_.emplace_back(*block, pattern(size, ++serial_)).second;
        std::copy(content.begin(), content.end(), *block);
    }

    H& heap_;
    std::vector<std::pair<std::byte*, Bytes>> live_;
    std::size_t serial_ = 0;
};

TYPED_TEST(HeapContract, FollowsTheModel) {
    for_random_steps([](const std::vector<RandomStep>& steps) {
        TypeParam fresh(steps.size() % 5 == 0 ? 70000 : 6000, std::size_t{1} << steps.size() % 7);
        const std::size_t whole = fresh.heap.largest_hole();
        HeapModel model(fresh.heap);
        for (const RandomStep& step : steps) {
            model.apply(step);
            model.check();
        }
        while (!model.empty()) model.apply({7, 0, 0, 0});
        RC_ASSERT(fresh.heap.largest_hole() == whole);
    });
}

}  // namespace
}  // namespace pbufkit::test
