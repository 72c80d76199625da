#include <random>

#include "analysis/heap_layout.hpp"
#include "analysis/recorder.hpp"
#include "support/memory.hpp"

namespace pbufkit::app {
namespace {

TEST(Units, ReadWhatUsersType) {
    EXPECT_EQ(try_parse("16KiB", Unit::size), 16384U);
    EXPECT_EQ(try_parse("1.5kib", Unit::size), 1536U);
    EXPECT_EQ(try_parse("50us", Unit::time), 50'000U);
    EXPECT_EQ(try_parse("0", Unit::time), 0U);
    EXPECT_EQ(try_parse("100M", Unit::rate), 100'000'000U);
    EXPECT_EQ(try_parse("99999999999999999999999", Unit::count), UINT64_MAX);
    for (const char* bad : {"", "-1", "1.5", "nan", "inf", "12x", "0x10", "1e3"}) {
        EXPECT_EQ(try_parse(bad, Unit::count), std::nullopt) << bad;
    }
    EXPECT_EQ(try_parse("50", Unit::time), std::nullopt);
}

TEST(Units, ShellQuotingKeepsTextText) { EXPECT_EQ(shell_quote("a b'$(c)"), R"('a b'\''$(c)')"); }

TEST(Timeline, ASpikeSurvivesThinning) {
    Recorder recorder({.timeline = true});
    for (std::int64_t second = 0; second < 100'000; ++second) {
        recorder.set_clock(std::chrono::seconds{second});
        const std::uint32_t buffers = second == 1234 ? 9 : 1;
        for (std::uint32_t i = 0; i < buffers; ++i) {
            recorder.on_allocate({Resource::pbuf_pool, i}, 1, Holder::rx_queue);
        }
        for (std::uint32_t i = 0; i < buffers; ++i) recorder.on_release({Resource::pbuf_pool, i});
    }
    const Timeline timeline = recorder.finish().timeline.value();
    EXPECT_LE(timeline.samples().size(), Timeline::max_samples);
    EXPECT_EQ(timeline.samples()
                  .at(static_cast<std::size_t>(std::chrono::seconds{1234} / timeline.interval()))
                  .pool.used,
              9U);
}

void expect_same_placement(const FirstFitHeap::Config& config) {
    test::Bytes storage(FirstFitHeap::storage_size(config));
    FirstFitHeap heap(storage, config);
    HeapLayout layout(config);
    std::vector<std::pair<std::byte*, Block>> live;
    std::mt19937 random(static_cast<unsigned>(config.size));
    for (int step = 0; step < 20'000; ++step) {
        if (random() % 50 >= live.size()) {
            const std::size_t size = 1 + random() % (random() % 2 == 0 ? 100 : 1500);
            const auto& [pointer, block] = live.emplace_back(*heap.allocate(size), layout.allocate(size));
            ASSERT_EQ(pointer, heap.region().data() + block.offset + FirstFitHeap::header_size(config));
            ASSERT_EQ(std::pair(heap.footprint(pointer), heap.largest_hole()),
                      std::pair(block.size, layout.largest_hole(config.size)));
        } else {
            std::swap(live[random() % live.size()], live.back());
            ASSERT_TRUE(heap.free(live.back().first));
            layout.free(live.back().second);
            live.pop_back();
        }
    }
    EXPECT_EQ(layout.extent(), heap.stats().extent);
}

TEST(HeapLayout, PlacesEveryBlockWhereTheFirstFitHeapDoes) {
    expect_same_placement({64000, 1});
    expect_same_placement({64000, 4});
    expect_same_placement({200000, 8});
}

}  // namespace
}  // namespace pbufkit::app
