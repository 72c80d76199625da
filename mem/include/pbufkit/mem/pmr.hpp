// Standard containers on pbufkit's allocators. Not for firmware builds: as the standard demands, these throw
// std::bad_alloc when memory runs out.
#pragma once

#include <algorithm>
#include <memory_resource>
#include <new>

#include "pbufkit/detail/align.hpp"
#include "pbufkit/mem/arena.hpp"

namespace pbufkit {

/// A heap or a pool as a memory resource. A request for more than the allocator's own alignment takes
/// `alignment + 4` bytes more.
template <Allocator A>
class AllocatorResource final : public std::pmr::memory_resource {
public:
    explicit AllocatorResource(A& allocator) : allocator_(allocator) {}

private:
    using Shift = std::uint32_t;  // Stored in front of an over-aligned block: the way back to its start.

    void* do_allocate(std::size_t size, std::size_t alignment) override {
        if (size > detail::max_region_size || alignment > detail::max_alignment) throw std::bad_alloc();
        const bool shifted = alignment > allocator_.alignment();
        const auto block =
            allocator_.allocate(std::max<std::size_t>(size, 1) + (shifted ? alignment + sizeof(Shift) : 0));
        if (!block) throw std::bad_alloc();
        if (!shifted) return *block;
        std::byte* start = detail::align_up(*block + sizeof(Shift), alignment);
        const auto shift = static_cast<Shift>(start - *block);
        std::memcpy(start - sizeof shift, &shift, sizeof shift);
        return start;
    }

    void do_deallocate(void* pointer, std::size_t /*size*/, std::size_t alignment) override {
        auto* start = static_cast<std::byte*>(pointer);
        Shift shift = 0;
        if (alignment > allocator_.alignment()) std::memcpy(&shift, start - sizeof shift, sizeof shift);
        detail::free_or_report(allocator_, start - shift);
    }

    [[nodiscard]] bool do_is_equal(const memory_resource& other) const noexcept override {
        return this == &other;
    }

    A& allocator_;
};

/// An arena as a memory resource. Large blocks go back at once; small ones at the arena's reset.
class ArenaResource final : public std::pmr::memory_resource {
public:
    explicit ArenaResource(Arena& arena) : arena_(arena) {}

private:
    void* do_allocate(std::size_t size, std::size_t alignment) override {
        const auto block = arena_.allocate(size, alignment);
        if (!block) throw std::bad_alloc();
        return *block;
    }

    void do_deallocate(void* pointer, std::size_t size, std::size_t /*alignment*/) override {
        // It fails for a block that a reset has released already, and then nothing is left to do.
        if (size > arena_.max_small()) static_cast<void>(arena_.free_large(pointer));
    }

    [[nodiscard]] bool do_is_equal(const memory_resource& other) const noexcept override {
        return this == &other;
    }

    Arena& arena_;
};

}  // namespace pbufkit
