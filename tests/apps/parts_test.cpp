#include <random>

#include "analysis/heap_layout.hpp"
#include "analysis/lazy_observer.hpp"
#include "analysis/running_shares.hpp"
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
}

TEST(HeapLayout, PlacesEveryBlockWhereTheFirstFitHeapDoes) {
    expect_same_placement({64000, 1});
    expect_same_placement({64000, 4});
    expect_same_placement({200000, 8});
}

TEST(HeapLayout, KeepsItsBlocksAndHolesAsItGrowsPastTheHeapsEnd) {
    HeapLayout layout({1000, 4});
    std::vector<Block> blocks;
    for (std::size_t i = 0; i < 3000; ++i) {
        blocks.push_back(layout.allocate(1492));
        ASSERT_EQ(std::pair(blocks[i].offset, blocks[i].size), std::pair(1600 * i, std::size_t{1500}));
        const Block small = layout.allocate(92);
        ASSERT_EQ(small.offset, 1600 * i + 1500);
    }
    layout.free(blocks[7]);
    EXPECT_EQ(layout.allocate(10'000'000).offset, 1600U * 3000);
    EXPECT_EQ(layout.allocate(1).offset, blocks[7].offset);
    layout.free(blocks[2000]);
    EXPECT_EQ(layout.allocate(1492).offset, blocks[2000].offset);
    EXPECT_THROW(layout.allocate(detail::max_region_size), Failure);
}

TEST(HeapLayout, OnlyWhatLiesWithinTheHeapIsAHole) {
    HeapLayout layout({1000, 4});
    layout.allocate(592);
    const Block across_the_end = layout.allocate(2000);
    EXPECT_EQ(layout.largest_hole(1000), 392U) << "a heap of that size would have refused the block";
    layout.allocate(100);
    EXPECT_EQ(layout.largest_hole(1000), 0U);
    layout.free(across_the_end);
    EXPECT_EQ(layout.largest_hole(1000), 392U);
    EXPECT_EQ(layout.largest_hole(5000), 2276U);
    EXPECT_EQ(layout.largest_hole(4'000'000'000), 4'000'000'000 - 2724);
}

auto figures_of(const std::vector<HolderShare>& shares) {
    std::vector<std::tuple<Holder, std::size_t, Time, std::uint64_t, std::size_t>> holders;
    std::vector<std::pair<std::uint16_t, std::size_t>> flows;
    for (const HolderShare& share : shares) {
        holders.emplace_back(share.holder, share.amount, share.oldest, share.oldest_frame, share.flow_count);
        for (const FlowShare& each : share.flows) flows.emplace_back(each.flow.remote_port, each.amount);
    }
    return std::pair(holders, flows);
}

/// Pool buffers, and slices that keep them after their owners have let go.
class RandomLives {
public:
    explicit RandomLives(Observer& observer) : observer_(observer) {}

    void step() {
        const auto index = static_cast<std::uint32_t>(random_() % states_.size());
        // Some of the slots want the same place in a lazy observer.
        const BlockId buffer{Resource::pbuf_pool, index / 4 * 256 + index % 4};
        const BlockId slice{Resource::descriptors, index};
        const auto holder = static_cast<Holder>(random_() % 4);
        State& state = states_[index];
        if (state == State::vacant) {
            observer_.on_allocate(buffer, 1, holder);
            state = State::owned;
        } else if (random_() % 4 != 0) {
            const Flow flow{.remote_port = static_cast<std::uint16_t>(random_() % 8 / 7)};
            observer_.on_hold(state == State::orphaned ? slice : buffer, holder, flow);
        } else if (state == State::owned && random_() % 2 == 0) {
            observer_.on_allocate(slice, 1, holder);
            observer_.on_share(slice, buffer);
            observer_.on_orphan(buffer);
            state = State::orphaned;
        } else {
            if (state == State::orphaned) observer_.on_release(slice);
            observer_.on_release(buffer);
            state = State::vacant;
        }
    }

private:
    enum class State : std::uint8_t { vacant, owned, orphaned };

    Observer& observer_;
    std::mt19937 random_{1};
    std::array<State, 5> states_{};
};

TEST(LazyObserver, ARecorderBehindItNamesTheHoldersOfATrackerThatHearsOfEverything) {
    constexpr Resource pool = Resource::pbuf_pool;
    for (int steps = 1; steps <= 400; ++steps) {
        Recorder recorder({});
        LazyObserver lazy(recorder);
        Tracker tracker;
        std::array lives{RandomLives(lazy), RandomLives(tracker)};
        for (int step = 0; step < steps; ++step) {
            const Flow flow{.remote_port = static_cast<std::uint16_t>(step % 3)};
            recorder.set_clock(Time{step});
            recorder.set_frame(static_cast<std::uint64_t>(step), flow);
            tracker.set_time(Time{step});
            tracker.set_origin(static_cast<std::uint64_t>(step), flow);
            std::ranges::for_each(lives, &RandomLives::step);
        }
        lazy.on_shortage(pool, Shortage::exhausted);
        for (const Holder holder : {Holder::application, Holder::rx_ring, Holder::rx_queue, Holder::stack}) {
            ASSERT_EQ(recorder.held(pool, holder), tracker.held(pool, holder)) << steps;
        }
        const MemoryReport report = recorder.finish();
        ASSERT_EQ(figures_of(report.first_failure.value().snapshot.holders),
                  figures_of(group_by_holder(tracker.blocks(pool), recorder.now())))
            << steps;
        const Snapshot& peak = report.of(pool).peak;
        ASSERT_EQ(figures_of(peak.holders),
                  figures_of(group_by_holder(tracker.blocks_at_peak(pool), peak.time)))
            << steps;
    }
}

TEST(LazyObserver, TellsOfABufferBelowThePeakOnlyOnceThatMatters) {
    constexpr BlockId buffer{Resource::pbuf_pool, 3};
    Recorder recorder({});
    LazyObserver lazy(recorder);
    lazy.on_allocate(buffer, 1, Holder::rx_queue);
    EXPECT_EQ(recorder.used(buffer.resource), 1U);
    lazy.on_release(buffer);
    lazy.on_allocate(buffer, 1, Holder::application);
    EXPECT_EQ(recorder.used(buffer.resource), 0U);
    lazy.on_site(buffer, {"main.cpp", 7});
    EXPECT_EQ(site_of(recorder.blocks(buffer.resource).at(0)), "main.cpp:7");
}

TEST(RunningShares, AgreeWithGroupingEveryBlock) {
    std::mt19937 random(1);
    RunningShares running;
    std::vector<TrackedBlock> live;
    for (std::uint64_t frame = 1; frame <= 1000; ++frame) {
        const Time now(frame / 3);
        if (live.empty() || random() % 5 < 3) {
            const Flow flow{.remote_port = static_cast<std::uint16_t>(random() % 8)};
            live.push_back({{}, 1 + random() % 3, static_cast<Holder>(random() % 4), flow, frame, now});
            running.add(live.back());
        } else {
            std::swap(live[random() % live.size()], live.back());
            running.remove(live.back());
            live.pop_back();
        }
        ASSERT_EQ(figures_of(running.at(now)), figures_of(group_by_holder(live, now))) << frame;
    }
}

}  // namespace
}  // namespace pbufkit::app
