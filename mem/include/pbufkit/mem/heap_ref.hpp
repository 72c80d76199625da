#pragma once

#include "pbufkit/mem/heap.hpp"

namespace pbufkit {

/// A reference to any heap, for code that allocates. It leaves out walks and checks, so that firmware links
/// them only if it calls them. The heap must outlive the reference.
class HeapRef {
public:
    template <Heap H>
    HeapRef(H& heap)
        : heap_(&heap),
          calls_(&calls_of<H>),
          region_(heap.region()),
          capacity_(heap.stats().capacity - heap.stats().overhead),
          alignment_(heap.alignment()) {}

    Result<std::byte*> allocate(std::size_t size, Caller caller = Caller::here()) const {
        Error error = Error::none;
        std::byte* block = allocate(size, error, caller);
        return block != nullptr ? Result<std::byte*>(block) : error;
    }
    /// The same with the result in a register: null, and the reason in `error`.
    std::byte* allocate(std::size_t size, Error& error, [[maybe_unused]] Caller caller) const {
#ifdef PBUFKIT_NO_ASSERT  // Through a pointer, even an empty argument costs an instruction.
        return calls_->allocate(heap_, size, error);
#else
        return calls_->allocate(heap_, size, error, caller);
#endif
    }
    Status free(void* block) const { return calls_->free(heap_, block); }
    Status trim(void* block, std::size_t size) const { return calls_->trim(heap_, block, size); }
    [[nodiscard]] std::size_t footprint(void* block) const { return calls_->footprint(heap_, block); }
    [[nodiscard]] std::size_t largest_hole() const { return calls_->largest_hole(heap_); }

    [[nodiscard]] std::span<std::byte> region() const { return region_; }
    /// The bytes there are for blocks and their headers.
    [[nodiscard]] std::size_t capacity() const { return capacity_; }
    [[nodiscard]] std::size_t alignment() const { return alignment_; }

private:
#ifdef PBUFKIT_NO_ASSERT
    using Allocate = std::byte* (*)(void*, std::size_t, Error&);
#else
    using Allocate = std::byte* (*)(void*, std::size_t, Error&, Caller);
#endif

    struct Calls {
        Allocate allocate;
        Status (*free)(void*, void*);
        Status (*trim)(void*, void*, std::size_t);
        std::size_t (*footprint)(void*, void*);
        std::size_t (*largest_hole)(void*);
    };

    template <class H>
    static constexpr Calls calls_of{
        [](void* heap, std::size_t size, Error& error, auto... caller) {
            // Not const: GCC would then keep it in memory.
            Result<std::byte*> block = detail::allocate_for(*static_cast<H*>(heap), size, Origin{caller...});
            if (!block) error = block.error();
            return *block;
        },
        [](void* heap, void* block) { return static_cast<H*>(heap)->free(block); },
        [](void* heap, void* block, std::size_t size) { return static_cast<H*>(heap)->trim(block, size); },
        [](void* heap, void* block) { return static_cast<H*>(heap)->footprint(block); },
        [](void* heap) { return static_cast<H*>(heap)->largest_hole(); }};

    void* heap_;
    const Calls* calls_;
    std::span<std::byte> region_;
    std::size_t capacity_;
    std::size_t alignment_;
};

}  // namespace pbufkit
