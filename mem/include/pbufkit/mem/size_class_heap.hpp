// A heap made of pools, like lwIP's MEM_USE_POOLS: it cannot fragment, and it wastes what a slot has over.
#pragma once

#include <array>

#include "pbufkit/mem/detail/heap_counters.hpp"
#include "pbufkit/mem/pool.hpp"

namespace pbufkit {

struct SizeClass {
    std::size_t size = 0;
    std::size_t count = 0;
};

class SizeClassHeap : public detail::HeapCounters {
public:
    static constexpr std::size_t max_classes = 8;

    struct Config {
        std::array<SizeClass, max_classes> classes{};  ///< By rising size. Those with no slots are ignored.
        std::size_t alignment = 4;
        bool try_larger = true;  ///< When the smallest fitting class is empty, use the next.
    };

    /// Shares `size` bytes among classes that suit headers, short messages and full segments.
    static constexpr Config for_packets(std::size_t size, std::size_t alignment = 4) {
        Config config{.alignment = alignment};
        constexpr std::array<std::size_t, 4> sizes{128, 320, 640, 1600};
        for (std::size_t i = sizes.size(); i-- > 0;) {
            const std::size_t slot = detail::align_up(sizes[i], alignment);
            const std::size_t part = i == 0 ? size : i == 3 ? size / 2 : size / 3;
            config.classes[i] = {slot, part / slot};
            size -= slot * (part / slot);
        }
        return config;
    }

    static constexpr std::size_t storage_size(const Config& config) {
        std::size_t total = 0;
        for (const SizeClass& each : config.classes) total += Pool::storage_size(pool_config(config, each));
        return total;
    }

    /// With too little storage or an impossible configuration the capacity is 0.
    SizeClassHeap(std::span<std::byte> storage, const Config& config);

    Result<std::byte*> allocate(std::size_t size);
    Status free(void* pointer);
    /// Checks its arguments but gives nothing back: slots have one size.
    Status trim(void* pointer, std::size_t size);

    [[nodiscard]] std::size_t footprint(const void* pointer) const;
    [[nodiscard]] std::size_t largest_hole() const;
    [[nodiscard]] std::size_t alignment() const { return alignment_; }
    [[nodiscard]] std::span<std::byte> region() const { return region_; }
    void walk(BlockVisitor visit) const;
    [[nodiscard]] bool check() const;

private:
    static constexpr Pool::Config pool_config(const Config& config, const SizeClass& size_class) {
        return {detail::align_up(size_class.size, config.alignment), size_class.count, config.alignment};
    }

    [[nodiscard]] std::size_t class_of(const void* pointer) const;
    [[nodiscard]] Error validate(const void* pointer) const;
    [[nodiscard]] std::size_t start_of(std::size_t size_class) const;

    std::array<Pool, max_classes> pools_;
    std::size_t classes_ = 0;
    std::span<std::byte> region_;
    std::size_t alignment_ = 1;
    bool try_larger_ = true;
};

}  // namespace pbufkit
