#pragma once

#include <memory>

#include "boards/board.hpp"
#include "pbufkit/mem/heap_ref.hpp"

namespace pbufkit::app {

/// Bytes that are not touched until they are used, so a large pool costs only what a run needs of it.
class Storage {
public:
    /// Aligned in advance, so that offsets do not depend on where the bytes happen to lie.
    explicit Storage(std::size_t size, std::size_t alignment = 1)
        : block_(std::make_unique_for_overwrite<Bytes>(size + alignment)),
          bytes_(detail::align_up(block_.get(), alignment), size) {}

    [[nodiscard]] std::span<std::byte> bytes() const { return bytes_; }

private:
    using Bytes = std::byte[];  // NOLINT(modernize-avoid-c-arrays): a vector would write to all of them.

    std::unique_ptr<Bytes> block_;
    std::span<std::byte> bytes_;
};

/// A heap of a kind that is chosen at run time.
class AnyHeap {
public:
    virtual ~AnyHeap() = default;

    virtual HeapRef ref() = 0;
    [[nodiscard]] virtual HeapStats stats() const = 0;
    [[nodiscard]] virtual std::size_t largest_hole() const = 0;
    virtual void walk(BlockVisitor visit) const = 0;
};

template <Heap H>
class StoredHeap final : public AnyHeap {
public:
    explicit StoredHeap(
        const typename H::Config& config) requires std::constructible_from<H, decltype(config)>
        : storage_(0), heap_(config) {}
    explicit StoredHeap(const typename H::Config& config)
        : storage_(H::storage_size(config), config.alignment), heap_(storage_.bytes(), config) {}

    HeapRef ref() override { return HeapRef(heap_); }
    [[nodiscard]] HeapStats stats() const override { return heap_.stats(); }
    [[nodiscard]] std::size_t largest_hole() const override { return heap_.largest_hole(); }
    void walk(BlockVisitor visit) const override { heap_.walk(visit); }

private:
    Storage storage_;
    H heap_;
};

std::unique_ptr<AnyHeap> make_heap(const HeapConfig& config);

}  // namespace pbufkit::app
