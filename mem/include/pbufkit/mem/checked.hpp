// The checked mode of any heap or pool, for targets that have no sanitizer.
#pragma once

#include <utility>

#include "pbufkit/mem/detail/guard_list.hpp"

namespace pbufkit {

/// What `Checked` adds to each block. Make a checked pool's slots this much larger.
constexpr std::size_t checked_overhead(std::size_t alignment) {
    return detail::GuardList::prefix(alignment) + detail::GuardList::guard_size;
}

/// Puts guard bytes around each block, fills new blocks with 0xCD and freed ones with 0xDD, and remembers
/// the line that allocated each. A free searches the live blocks, so no pointer can fool it. A block with a
/// damaged guard is reported and stays allocated, since its neighbours may be damaged too.
template <Allocator A>
class Checked {
public:
    /// The arguments are those of `A`'s constructor.
    template <class... Args>
    explicit Checked(Args&&... args) : inner_(std::forward<Args>(args)...), blocks_(inner_.alignment()) {}

    Result<std::byte*> allocate(std::size_t size, Origin origin = Origin::here()) {
        if (size == 0) return Error::bad_size;
        const Result<std::byte*> block = inner_.allocate(blocks_.outer_size(size));
        if (!block) return block;
        return blocks_.add(*block, size, origin);
    }

    Status free(void* pointer) {
        if (pointer == nullptr) return {};
        if (const Status valid = blocks_.validate(pointer); !valid) return valid;
        blocks_.remove(pointer);
        return inner_.free(blocks_.block_of(pointer));
    }

    Status trim(void* pointer, std::size_t size) requires Heap<A> {
        if (const Status shrunk = blocks_.shrink(pointer, size); !shrunk) return shrunk;
        return inner_.trim(blocks_.block_of(pointer), blocks_.outer_size(size));
    }

    /// The leak report: every live block, newest first.
    void for_each_live_block(detail::FunctionRef<void(const LiveBlock&)> visit) const {
        blocks_.for_each(visit);
    }

    /// Also checks every guard, and reports the first damaged block to the handler.
    [[nodiscard]] bool check() const { return blocks_.check() && inner_.check(); }

    [[nodiscard]] auto stats() const {
        auto stats = inner_.stats();
        stats.illegal_frees += blocks_.refusals();
        return stats;
    }
    [[nodiscard]] std::size_t footprint(const void* pointer) const requires Heap<A> {
        return inner_.footprint(blocks_.block_of(pointer));
    }
    [[nodiscard]] std::size_t largest_hole() const requires Heap<A> {
        const std::size_t hole = inner_.largest_hole();
        return hole > blocks_.outer_size(0) ? hole - blocks_.outer_size(0) : 0;
    }
    [[nodiscard]] std::size_t alignment() const { return inner_.alignment(); }
    [[nodiscard]] std::span<std::byte> region() const { return inner_.region(); }
    void walk(BlockVisitor visit) const { inner_.walk(visit); }
    void on_misuse(MisuseHandler handler) { blocks_.on_misuse(handler); }

private:
    A inner_;
    detail::GuardList blocks_;
};

}  // namespace pbufkit
