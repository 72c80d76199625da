#include "rig/scenario.hpp"

#include <gtest/gtest.h>

#include "support/runs.hpp"

namespace pbufkit::app {
namespace {

using namespace std::chrono_literals;
using test::runs_or;

void expect_sound(const Report& report) {
    EXPECT_EQ(report.memory.leaked, 0U);
    EXPECT_EQ(report.memory.heap.used + report.memory.heap.illegal_frees, 0U);
    EXPECT_EQ(report.traffic.value().wrong_bytes, 0U);
    EXPECT_TRUE(report.traffic.value().answers_at_end);
}

TEST(Scenarios, EachIsSoundOnEveryHeap) {
    for (const std::string_view name : scenario_names) {
        for (const char* heap : {"first-fit", "tlsf", "size-class", "libc"}) {
            SCOPED_TRACE(std::string(name) + " on " + heap);
            Settings settings;
            settings.set("heap", heap);
            const Report report = run_scenario(
                {.name = std::string(name), .bulk_bytes = 50'000, .family = Family::both}, settings);
            expect_sound(report);
            const Traffic& traffic = report.traffic.value();
            EXPECT_EQ(traffic.broken_connections, 0U);
            const bool is_reliable = name != "udp-burst" && name != "fragments" && name != "mixed";
            EXPECT_GE(traffic.echoed_bytes, is_reliable ? traffic.offered_bytes : 1);
        }
    }
}

TEST(Scenarios, BulkClientsFindTheDefaultMemoryEnough) {
    for (std::size_t clients = 1; clients <= 4; ++clients) {
        EXPECT_EQ(run_scenario({.name = "tcp-bulk", .clients = clients}, {}).memory.failures(), 0U)
            << clients;
    }
}

TEST(Scenarios, ASlowReaderJamsOnlyTheGreedyPolicy) {
    Settings settings;
    const Report fair = run_scenario({.name = "slow-reader"}, settings);
    EXPECT_TRUE(fair.jams.empty());
    EXPECT_EQ(fair.traffic.value().probes_answered, fair.traffic.value().probes);
    settings.policy = Policy::greedy;
    const Report greedy = run_scenario({.name = "slow-reader"}, settings);
    const Jam& jam = greedy.jams.at(0);
    EXPECT_EQ(jam.snapshot.holders.at(0).holder, Holder::tcp_unread);
    EXPECT_GT(jam.duration, 30s);
    EXPECT_FALSE(jam.recovered);
    EXPECT_EQ(jam.snapshot.frame, greedy.memory.first_failure.value().snapshot.frame);
}

double bulk_goodput(Settings settings, Policy policy, std::size_t clients) {
    settings.policy = policy;
    return run_scenario({.name = "tcp-bulk", .clients = clients, .time_limit = 5s}, settings)
        .traffic.value()
        .goodput();
}

TEST(Scenarios, FairGivesHalfOfGreedysGoodputAndOfAnySmallerHeaps) {
    for (std::uint64_t kind = 0; kind < std::min<std::uint64_t>(runs_or(32), 32); kind += 3) {
        Settings settings;
        settings.heap = (kind & 4U) != 0 ? HeapKind::tlsf : HeapKind::first_fit;
        settings.mss = (kind & 8U) != 0 ? 536 : 1460;
        settings.tcp_segments = (kind & 16U) != 0 ? 3 : 64;
        double best = 0;
        for (settings.heap_size = 1600; settings.heap_size <= 32000;
             settings.heap_size += settings.heap_size * 2 / 3) {
            const double fair = bulk_goodput(settings, Policy::fair, 1 + kind % 4);
            best = std::max(best, fair);
            EXPECT_GE(2 * fair, std::max(best, bulk_goodput(settings, Policy::greedy, 1 + kind % 4)))
                << kind << ' ' << settings.heap_size;
        }
    }
}

TEST(Scenarios, TheLimitThatWasTheBrakeIsNamedWithItsTime) {
    const auto throttled = [](const char* flag, const char* value) {
        Settings settings;
        settings.set(flag, value);
        const Report report = run_scenario({.name = "tcp-bulk", .clients = 1}, settings);
        std::string limits;
        for (const Usage& usage : report.memory.usage) {
            EXPECT_LE(usage.throttled, report.traffic.value().elapsed);
            if (usage.throttled > report.traffic.value().elapsed / 2) limits += name(usage.peak.resource);
        }
        return limits;
    };
    EXPECT_EQ(throttled("heap-size", "16000"), "");
    EXPECT_EQ(throttled("heap-size", "4000"), "heap");
    EXPECT_EQ(throttled("tcp-segments", "2"), "tcp_seg");
}

TEST(Scenarios, SackRecoversFromLossesFarSooner) {
    const auto goodput = [](bool sack) {
        Settings settings;
        settings.sack = sack;
        return run_scenario(
                   {.name = "tcp-bulk", .clients = 1, .wire = {500us, 0.01}, .bulk_bytes = 2'000'000},
                   settings)
            .traffic.value()
            .goodput();
    };
    EXPECT_GT(goodput(true), 3 * goodput(false));
}

void fail_each_allocation_in_turn(Family family) {
    const Scenario scenario{.name = "mixed", .wire = {500us, 0.01, 0, 0.02}, .family = family};
    Settings settings;
    settings.injection = {.is_rehearsal = true};
    std::uint64_t allocations = 0;
    for (const AllocationGroup& group : run_scenario(scenario, settings).allocations)
        allocations += group.count;
    ASSERT_GT(allocations, 2000U);
    const std::uint64_t stride = std::max<std::uint64_t>(allocations / runs_or(allocations), 1);
    for (std::uint64_t number = 1; number <= allocations && !testing::Test::HasFailure(); number += stride) {
        SCOPED_TRACE(number);
        settings.injection = {number};
        const Report report = run_scenario(scenario, settings);
        expect_sound(report);
        EXPECT_GE(report.memory.failures(), 1U);
        EXPECT_EQ(report.traffic.value().broken_connections, 0U);
    }
}

TEST(Scenarios, FailingAnyOneAllocationLeavesNoLeakNoWrongByteAndAnAnswer) {
    fail_each_allocation_in_turn(Family::ipv4);
}

TEST(Scenarios, FailingAnyOneAllocationOverIpv6DoesNoMoreHarm) { fail_each_allocation_in_turn(Family::ipv6); }

TEST(Scenarios, EveryByteCrossesAFaultyWire) {
    for (std::uint64_t seed = 1; seed <= runs_or(1000) && !HasFailure(); ++seed) {
        SCOPED_TRACE(seed);
        Settings settings;
        if (seed % 3 == 0) std::tie(settings.pool_size, settings.pool_bufsize) = std::pair(96, 256);
        settings.sack = seed % 7 > 1;
        if (seed % 11 == 0) settings.heap_size = 2500;
        if (seed % 5 == 0) settings.app_delay = 2'000'000;
        const Scenario scenario{seed % 4 == 0 ? "tcp-chatty" : "tcp-bulk",
                                1 + seed % 8,
                                {2ms, 0.05, 0.05, 0.1},
                                seed,
                                10min,
                                40'000,
                                std::array{Family::ipv4, Family::ipv6, Family::both}[seed / 3 % 3]};
        const Report report = run_scenario(scenario, settings);
        expect_sound(report);
        EXPECT_EQ(report.traffic.value().echoed_bytes, report.traffic.value().offered_bytes);
    }
}

}  // namespace
}  // namespace pbufkit::app
