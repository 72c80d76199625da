// Meant for ThreadSanitizer, under which a missing lock is a failure.
#include <deque>
#include <thread>

#include "mem/heaps.hpp"
#include "pbufkit/pbuf/return_list.hpp"

namespace pbufkit::test {
namespace {

template <Allocator A>
void churn_in_two_threads(A& allocator) {
    const auto churn = [&allocator](std::byte mark) {
        for (std::size_t i = 0; i < 20000; ++i) {
            const std::size_t size = 1 + i % 64;
            std::byte* block = *allocator.allocate(size);
            std::fill_n(block, size, mark);
            EXPECT_EQ(block[0], mark);
            EXPECT_TRUE(allocator.free(block));
        }
    };
    const std::jthread other(churn, std::byte{1});
    churn(std::byte{2});
}

TEST(TwoThreads, ShareALockedHeapAndPool) {
    HeapUnderTest<Locked<TlsfHeap, std::mutex>, TlsfHeap> made;
    churn_in_two_threads(made.heap);
    EXPECT_TRUE(made.heap.check() && made.heap.stats().used == 0);

    Bytes storage(Pool::storage_size({64, 2}));
    Locked<Pool, std::mutex> pool(storage, Pool::Config{64, 2});
    churn_in_two_threads(pool);
    EXPECT_TRUE(pool.check() && pool.stats().used == 0);
}

TEST(TwoThreads, ADriverReturnsPacketsThatShareBytesWithTheOwners) {
    constexpr int count = 5000;
    Memory memory({.pool_bufsize = 64});
    ReturnList<std::mutex> returned;
    std::mutex lock;
    std::deque<Packet> to_send;
    const Bytes content = pattern(150);
    std::jthread driver([&] {
        for (int sent = 0; sent < count; std::this_thread::yield()) {
            std::unique_lock guard(lock);
            if (to_send.empty()) continue;
            Packet packet = std::move(to_send.front());
            to_send.pop_front();
            guard.unlock();
            EXPECT_EQ(bytes_of(packet), content);
            EXPECT_TRUE(returned.release(std::move(packet)));
            ++sent;
        }
    });
    for (int queued = 0; queued < count; returned.drain()) {
        Result<Packet> packet = memory.store.copy_of(content, queued % 2 == 0 ? Place::pool : Place::heap);
        const Result<Packet> kept = packet->slice(0, packet->size());
        if (!packet) {
            std::this_thread::yield();
            continue;
        }
        const std::lock_guard guard(lock);
        to_send.push_back(std::move(*packet));
        ++queued;
    }
    driver.join();
    returned.drain();
}

TEST(CriticalSection, IsEnteredAndLeftAroundEachCall) {
    static std::string calls;
    struct Interrupts {
        static void lock() { calls += '('; }
        static void unlock() { calls += ')'; }
    };
    calls.clear();
    Bytes storage(Pool::storage_size({8, 1}));
    Locked<Pool, Interrupts> pool(storage, Pool::Config{8, 1});
    EXPECT_TRUE(pool.free(*pool.allocate()));
    EXPECT_EQ(calls, "()()");
}

}  // namespace
}  // namespace pbufkit::test
