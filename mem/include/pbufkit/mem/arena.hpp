// Scratch memory that is released all at once, after nginx's pool.
//
//     first -> [ full ] -> [ full ] -> [ used | room ] -> [ used |   room   ]      large -> o -> o -> o
//                                      ^ current: searches start here
#pragma once

#include "pbufkit/detail/pinned.hpp"
#include "pbufkit/mem/heap_ref.hpp"

namespace pbufkit {

class Arena : detail::Pinned {
public:
    struct Config {
        std::size_t block_size = 1024;
        bool separate_blocks = false;  ///< Make every request a large one, so that checkers see each.
    };

    struct Stats {
        std::size_t blocks = 0;
        std::size_t retired_blocks = 0;  ///< No longer searched, until the next reset.
        std::size_t large_allocations = 0;
    };

    /// A handler that runs at reset or destruction, while the arena's memory can still be read.
    class Cleanup {
    public:
        /// Runs the handler now, and not again.
        void run();

    private:
        friend class Arena;
        void (*handler_)(void*) = nullptr;
        void* data_ = nullptr;
        Cleanup* next_ = nullptr;
    };

    /// Takes nothing from the heap until the first request.
    Arena(HeapRef heap, const Config& config) : heap_(heap), config_(config) {}
    ~Arena();

    /// `alignment` is a power of two. Requests above `max_small()` go to the heap one by one.
    Result<std::byte*> allocate(std::size_t size, std::size_t alignment = alignof(void*),
                                Caller caller = Caller::here());
    Result<std::byte*> allocate_unaligned(std::size_t size, Caller caller = Caller::here()) {
        return allocate(size, 1, caller);
    }
    Result<std::byte*> allocate_zeroed(std::size_t size, Caller caller = Caller::here());
    /// Goes to the heap whatever the size, so it can be released early.
    Result<std::byte*> allocate_large(std::size_t size, std::size_t alignment = alignof(void*),
                                      Caller caller = Caller::here());
    /// Returns a large allocation to the heap. Any other pointer is `foreign_pointer`.
    Status free_large(void* pointer);

    /// Handlers run newest first.
    Result<Cleanup*> add_cleanup(void (*handler)(void* data), void* data, Caller caller = Caller::here());

    /// Runs and forgets the cleanups, frees large allocations, and keeps the blocks for reuse.
    void reset();

    [[nodiscard]] std::size_t max_small() const;
    [[nodiscard]] Stats stats() const;

private:
    struct Chunk;
    struct Large;

    Result<std::byte*> bump(std::size_t size, std::size_t alignment, Caller caller);
    Result<Chunk*> grow(Caller caller);
    Result<Large*> vacant_node(Caller caller);
    [[nodiscard]] std::size_t slack_for(std::size_t alignment) const;

    HeapRef heap_;
    Config config_;
    Chunk* first_ = nullptr;
    Chunk* current_ = nullptr;
    Large* large_ = nullptr;
    Cleanup* cleanups_ = nullptr;
};

}  // namespace pbufkit
