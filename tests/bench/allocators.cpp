#include <benchmark/benchmark.h>
#include <dlfcn.h>

#include <algorithm>
#include <chrono>
#include <memory_resource>
#include <random>
#include <stdexcept>
#include <vector>

#include "pbufkit/mem/first_fit_heap.hpp"
#include "pbufkit/mem/pool.hpp"
#include "pbufkit/mem/tlsf_heap.hpp"

namespace pbufkit::bench {
namespace {

struct Glibc {
    static void* allocate(std::size_t size) { return std::malloc(size); }
    static void free(void* block, std::size_t /*size*/) { std::free(block); }
};

/// Loaded at run time, as linking it would replace glibc's malloc too.
struct Mimalloc {
    template <class Function>
    static Function* load(const char* name) {
        void* library = dlopen("libmimalloc.so", RTLD_NOW | RTLD_LOCAL);
        if (library == nullptr) throw std::runtime_error(dlerror());
        return reinterpret_cast<Function*>(dlsym(library, name));
    }
    void free(void* block, std::size_t /*size*/) const { mi_free(block); }

    void* (*allocate)(std::size_t) = load<void*(std::size_t)>("mi_malloc");
    void (*mi_free)(void*) = load<void(void*)>("mi_free");
};

struct Pmr {
    void* allocate(std::size_t size) { return resource.allocate(size); }
    void free(void* block, std::size_t size) { resource.deallocate(block, size); }

    std::pmr::unsynchronized_pool_resource resource;
};

template <class A, typename A::Config config>
struct Ours {
    // The allocator lives in memory, as a program's does, and its geometry is not known to the optimiser.
    Ours() { benchmark::DoNotOptimize(&allocator); }
    void* allocate(std::size_t size) { return *allocator.allocate(size); }
    void free(void* block, std::size_t /*size*/) { (void)allocator.free(block); }

    std::vector<std::byte> storage = std::vector<std::byte>(A::storage_size(config));
    A allocator{storage, config};
};

constexpr std::size_t slot_size = 1536;

template <class A>
void take_and_return(benchmark::State& state) {
    A allocator;
    std::array<void*, 32> slots{};
    for ([[maybe_unused]] auto iteration : state) {
        for (void*& slot : slots) slot = allocator.allocate(slot_size);
        benchmark::DoNotOptimize(slots);
        for (void* slot : slots) allocator.free(slot, slot_size);
        benchmark::ClobberMemory();
    }
    if (slots.back() == nullptr) state.SkipWithError("an allocation failed");
}

/// Replaces a random live block with one of about 75, 500 or 1470 bytes, in the ratio 7:4:1.
template <class A>
class Churn {
public:
    explicit Churn(std::size_t live) : blocks_(live) {
        std::mt19937 random(1);
        for (Step& step : steps_) {
            const std::size_t kind = random() % 12;
            const std::size_t usual = kind < 7 ? 75 : kind < 11 ? 500 : 1470;
            step = {detail::u16(random() % live), detail::u16(usual - 25 + random() % 51)};
        }
        for (std::size_t i = 0; i < live; ++i) {
            blocks_[i] = {allocator_.allocate(steps_[i].size), steps_[i].size};
        }
        for (std::size_t i = 0; i < 4 * live; ++i) step();
    }
    Churn(const Churn&) = delete;
    Churn& operator=(const Churn&) = delete;
    ~Churn() {
        for (const auto& [block, size] : blocks_) allocator_.free(block, size);
    }

    void step() {
        const Step next = steps_[next_++];
        auto& [block, size] = blocks_[next.victim];
        allocator_.free(block, size);
        size = next.size;
        block = allocator_.allocate(size);
        *static_cast<volatile char*>(block) = 1;
    }

    /// It includes one reading of the clock.
    double slow_step_ns() {
        std::vector<std::chrono::duration<double, std::nano>> times(20'000);
        for (auto& time : times) {
            const auto start = std::chrono::steady_clock::now();
            step();
            time = std::chrono::steady_clock::now() - start;
        }
        std::sort(times.begin(), times.end());
        return times[times.size() * 999 / 1000].count();
    }

private:
    struct Step {
        std::uint16_t victim;
        std::uint16_t size;
    };

    A allocator_;
    std::vector<std::pair<void*, std::size_t>> blocks_;
    std::vector<Step> steps_ = std::vector<Step>(65536);
    std::uint16_t next_ = 0;  // Wraps around `steps_`.
};

template <class A>
void replace(benchmark::State& state) {
    Churn<A> churn(static_cast<std::size_t>(state.range(0)));
    for ([[maybe_unused]] auto iteration : state) churn.step();
    state.counters["p99.9_ns"] = churn.slow_step_ns();
}

using OurPool = Ours<Pool, Pool::Config{slot_size, 32}>;
using Tlsf = Ours<TlsfHeap, TlsfHeap::Config{4 << 20, 8}>;
using FirstFit = Ours<FirstFitHeap, FirstFitHeap::Config{4 << 20, 8}>;

BENCHMARK(take_and_return<OurPool>)->Name("pool/pbufkit");
BENCHMARK(take_and_return<Mimalloc>)->Name("pool/mimalloc");
BENCHMARK(take_and_return<Glibc>)->Name("pool/glibc");
BENCHMARK(take_and_return<Pmr>)->Name("pool/pmr");
BENCHMARK(replace<Tlsf>)->Name("replace/tlsf")->Arg(256)->Arg(4096);
BENCHMARK(replace<FirstFit>)->Name("replace/first_fit")->Arg(256)->Arg(4096);
BENCHMARK(replace<Glibc>)->Name("replace/glibc")->Arg(256)->Arg(4096);
BENCHMARK(replace<Mimalloc>)->Name("replace/mimalloc")->Arg(256)->Arg(4096);
BENCHMARK(replace<Pmr>)->Name("replace/pmr")->Arg(256)->Arg(4096);

}  // namespace
}  // namespace pbufkit::bench
