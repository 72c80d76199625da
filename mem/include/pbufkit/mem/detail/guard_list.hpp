#pragma once

#include <array>

#include "pbufkit/detail/align.hpp"
#include "pbufkit/mem/heap.hpp"

namespace pbufkit {

/// A block of a `Checked` allocator that has not been freed.
struct LiveBlock {
    const void* pointer = nullptr;
    std::size_t size = 0;
    Origin allocated_at{};
    std::size_t age = 0;  ///< The number of allocations made since.
};

namespace detail {

/// The part of `Checked` that does not depend on the allocator.
///
///     | record | guard | payload | guard |
class GuardList {
public:
    static constexpr std::size_t guard_size = 8;

    /// Where the payload starts in the inner allocator's block.
    static constexpr std::size_t prefix(std::size_t alignment) {
        return align_up(sizeof(Record) + guard_size, alignment);
    }

    explicit GuardList(std::size_t alignment) : prefix_(prefix(alignment)) {}

    /// What to ask of the inner allocator. A sum that would wrap is a request that no allocator can meet.
    [[nodiscard]] std::size_t outer_size(std::size_t size) const {
        return size > max_region_size ? SIZE_MAX : prefix_ + size + guard_size;
    }
    [[nodiscard]] std::byte* block_of(const void* payload) const {
        return const_cast<std::byte*>(static_cast<const std::byte*>(payload)) - prefix_;
    }

    std::byte* add(std::byte* block, std::size_t size, Origin origin);
    /// Refuses, counts and reports anything but a live payload with whole guards.
    Status validate(const void* payload);
    Status shrink(void* payload, std::size_t size);
    void remove(void* payload);

    [[nodiscard]] bool check() const;
    void for_each(FunctionRef<void(const LiveBlock&)> visit) const;
    [[nodiscard]] std::size_t refusals() const { return refusals_; }
    void on_misuse(MisuseHandler handler) { handler_ = handler; }

private:
    // Copied in and out, as the inner allocator's alignment may be 1.
    struct Record {
        std::byte* older;
        std::size_t size;
        std::size_t serial;
        Origin origin;
    };

    static Record record_of(const std::byte* block);
    [[nodiscard]] bool guards_are_whole(const std::byte* block) const;
    [[nodiscard]] Misuse diagnose(const void* payload) const;

    std::size_t prefix_;
    std::byte* newest_ = nullptr;
    std::size_t allocations_ = 0;
    std::size_t frees_ = 0;
    std::size_t refusals_ = 0;
    std::array<Misuse, 8> recently_freed_{};  // What to report if one of them is freed again.
    MisuseHandler handler_;
};

}  // namespace detail
}  // namespace pbufkit
