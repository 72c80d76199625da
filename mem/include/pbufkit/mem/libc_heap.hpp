// The C library's malloc with counters and a cap, like lwIP's MEM_LIBC_MALLOC. Not in firmware builds.
#pragma once

#include <array>
#include <map>

#include "pbufkit/mem/detail/heap_counters.hpp"

namespace pbufkit {

/// Blocks have no common region, so `extent` is the peak and a walk lays them end to end.
class LibcHeap : public detail::HeapCounters {
public:
    struct Config {
        std::size_t size = 0;  ///< The cap on the sum of all requests, each rounded up to the alignment.
        std::size_t alignment = 4;
    };

    /// With an impossible configuration the capacity is 0.
    explicit LibcHeap(const Config& config);
    ~LibcHeap();

    Result<std::byte*> allocate(std::size_t size);
    Status free(void* pointer);
    /// Checks its arguments but gives nothing back: `realloc` might move the block.
    Status trim(void* pointer, std::size_t size);

    [[nodiscard]] std::size_t footprint(const void* pointer) const;
    [[nodiscard]] std::size_t largest_hole() const { return stats_.capacity - stats_.used; }
    [[nodiscard]] std::size_t alignment() const { return alignment_; }
    [[nodiscard]] static std::span<std::byte> region() { return {}; }
    void walk(BlockVisitor visit) const;
    [[nodiscard]] bool check() const;

private:
    [[nodiscard]] Error diagnose(void* pointer) const;

    std::map<void*, std::size_t, std::less<>> blocks_;  // So a bad pointer is judged without reading it.
    std::array<std::uintptr_t, 16> recently_freed_{};   // Tells a double free from a foreign pointer.
    std::size_t frees_ = 0;
    std::size_t alignment_ = 1;
};

}  // namespace pbufkit
