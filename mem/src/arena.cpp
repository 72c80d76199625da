#include "pbufkit/mem/arena.hpp"

#include <algorithm>
#include <new>

#include "pbufkit/detail/align.hpp"
#include "pbufkit/detail/poison.hpp"

namespace pbufkit {
namespace {

// nginx's thresholds.
constexpr std::size_t largest_small_request = 4095;
constexpr unsigned misses_before_retiring = 6;
constexpr unsigned nodes_searched = 5;

constexpr std::size_t smallest_block = 96;  // A header and any of the arena's own records.

}  // namespace

struct Arena::Chunk {
    std::byte* block;  // As the heap gave it: perhaps a little below this header.
    std::byte* unused;
    std::byte* end;
    Chunk* next = nullptr;
    unsigned failed = 0;  // How often a newer block had to be made.

    void rewind() {
        unused = reinterpret_cast<std::byte*>(this + 1);
        failed = 0;
        detail::poison(unused, detail::offset_from(unused, end));
    }

    std::byte* take(std::size_t size, std::size_t alignment) {
        const std::size_t padding = (0 - detail::address_of(unused)) & (alignment - 1);
        if (padding + size > detail::offset_from(unused, end)) return nullptr;
        std::byte* start = unused + padding;
        unused = start + size;
        detail::unpoison(start, size);
        return start;
    }
};

struct Arena::Large {
    Large* next = nullptr;
    std::byte* block = nullptr;  // Null while the node is vacant.
    std::byte* start = nullptr;
};

void Arena::Cleanup::run() {
    if (const auto handler = std::exchange(handler_, nullptr)) handler(data_);
}

Arena::~Arena() {
    reset();
    while (first_ != nullptr) {
        const Chunk* chunk = std::exchange(first_, first_->next);
        // The heap may write to a block that it gets back.
        detail::unpoison(chunk->unused, detail::offset_from(chunk->unused, chunk->end));
        detail::free_or_report(heap_, chunk->block);
    }
}

std::size_t Arena::max_small() const {
    if (config_.separate_blocks) return 0;
    return std::min(std::max(config_.block_size, smallest_block) - sizeof(Chunk), largest_small_request);
}

std::size_t Arena::slack_for(std::size_t alignment) const {
    return alignment > heap_.alignment() ? alignment - heap_.alignment() : 0;
}

Result<Arena::Chunk*> Arena::grow(Caller caller) {
    const std::size_t size = std::clamp(config_.block_size, smallest_block, detail::max_region_size);
    const Result<std::byte*> block = heap_.allocate(size + slack_for(alignof(Chunk)), caller);
    if (!block) return block.error();
    std::byte* start = detail::align_up(*block, alignof(Chunk));
    auto* chunk = new (start) Chunk{*block, nullptr, start + size};
    chunk->rewind();
    if (first_ == nullptr) return first_ = current_ = chunk;

    Chunk* last = current_;
    for (; last->next != nullptr; last = last->next) {
        if (++last->failed >= misses_before_retiring) current_ = last->next;
    }
    return last->next = chunk;
}

Result<std::byte*> Arena::bump(std::size_t size, std::size_t alignment, Caller caller) {
    for (Chunk* chunk = current_; chunk != nullptr; chunk = chunk->next) {
        if (std::byte* start = chunk->take(size, alignment)) return start;
    }
    const Result<Chunk*> chunk = grow(caller);
    if (!chunk) return chunk.error();
    return (*chunk)->take(size, alignment);
}

Result<std::byte*> Arena::allocate(std::size_t size, std::size_t alignment, Caller caller) {
    if (!detail::is_valid_geometry(0, alignment)) return Error::bad_size;
    const std::size_t padding = alignment > alignof(Chunk) ? alignment - alignof(Chunk) : 0;
    const bool fits_a_fresh_block = size <= max_small() && padding <= max_small() - size;
    return fits_a_fresh_block ? bump(size, alignment, caller) : allocate_large(size, alignment, caller);
}

Result<std::byte*> Arena::allocate_zeroed(std::size_t size, Caller caller) {
    const Result<std::byte*> start = allocate(size, alignof(void*), caller);
    if (start) std::memset(*start, 0, size);
    return start;
}

Result<Arena::Large*> Arena::vacant_node(Caller caller) {
    Large* node = large_;
    for (unsigned searched = 0; node != nullptr && searched < nodes_searched; ++searched, node = node->next) {
        if (node->block == nullptr) return node;
    }
    const Result<std::byte*> room = bump(sizeof(Large), alignof(Large), caller);
    if (!room) return room.error();
    return large_ = new (*room) Large{.next = large_};
}

Result<std::byte*> Arena::allocate_large(std::size_t size, std::size_t alignment, Caller caller) {
    if (!detail::is_valid_geometry(0, alignment)) return Error::bad_size;
    const std::size_t request = std::clamp<std::size_t>(size, 1, detail::max_region_size + 1);
    const Result<std::byte*> block = heap_.allocate(request + slack_for(alignment), caller);
    if (!block) return block;
    const Result<Large*> node = vacant_node(caller);
    if (!node) {
        PBUFKIT_VERIFY(heap_.free(*block), "the block has just been allocated");
        return node.error();
    }
    (*node)->block = *block;
    return (*node)->start = detail::align_up(*block, alignment);
}

Status Arena::free_large(void* pointer) {
    for (Large* node = large_; node != nullptr; node = node->next) {
        if (node->block != nullptr && node->start == pointer) {
            return heap_.free(std::exchange(node->block, {}));
        }
    }
    return Error::foreign_pointer;
}

Result<Arena::Cleanup*> Arena::add_cleanup(void (*handler)(void*), void* data, Caller caller) {
    const Result<std::byte*> room = bump(sizeof(Cleanup), alignof(Cleanup), caller);
    if (!room) return room.error();
    auto* cleanup = new (*room) Cleanup;
    cleanup->handler_ = handler;
    cleanup->data_ = data;
    cleanup->next_ = cleanups_;
    return cleanups_ = cleanup;
}

void Arena::reset() {
    while (cleanups_ != nullptr) std::exchange(cleanups_, cleanups_->next_)->run();
    for (; large_ != nullptr; large_ = large_->next) detail::free_or_report(heap_, large_->block);
    for (Chunk* chunk = first_; chunk != nullptr; chunk = chunk->next) chunk->rewind();
    current_ = first_;
}

Arena::Stats Arena::stats() const {
    Stats stats;
    for (const Chunk* chunk = first_; chunk != nullptr; chunk = chunk->next, ++stats.blocks) {
        if (chunk == current_) stats.retired_blocks = stats.blocks;
    }
    for (const Large* node = large_; node != nullptr; node = node->next) {
        if (node->block != nullptr) ++stats.large_allocations;
    }
    return stats;
}

}  // namespace pbufkit
