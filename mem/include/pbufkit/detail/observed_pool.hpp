#pragma once

#include "pbufkit/detail/carver.hpp"
#include "pbufkit/mem/observer.hpp"
#include "pbufkit/mem/pool.hpp"

namespace pbufkit::detail {

/// A pool that tells an observer, if there is one, what happens to it.
class ObservedPool {
public:
    ObservedPool(Carver& storage, const Pool::Config& config, Resource resource, Observer* observer);

    /// Whether the next `count` calls of `take` will succeed. If not, that is one failure.
    PBUFKIT_INLINE Status require(std::size_t count) {
        if (is_watching(observer_)) [[unlikely]] {
            return require_observed(count);
        }
        return count <= pool_.available() ? Status{} : pool_.require(count);
    }

    /// Only after `require`.
    std::byte* take(Holder holder) {
        PBUFKIT_ASSERT(!pool_.exhausted(), "the caller has required the slot");
        std::byte* slot = pool_.take();
        if (is_watching(observer_)) observer_->on_allocate(id_of(slot), 1, holder);
        return slot;
    }

    /// Null, and one failure, if the pool is empty.
    std::byte* try_take(Holder holder);

    /// Whether `take` will succeed, with no observer to ask.
    [[nodiscard]] bool is_ready() const { return !is_watching(observer_) && !pool_.exhausted(); }

    void give(void* slot) {
        if (is_watching(observer_)) observer_->on_release(id_of(slot));
        free_or_report(pool_, slot);
    }

    void hold(const void* slot, Holder holder, const Flow& flow) const {
        if (is_watching(observer_)) observer_->on_hold(id_of(slot), holder, flow);
    }

    [[nodiscard]] BlockId id_of(const void* slot) const { return {resource_, u32(pool_.index_of(slot))}; }
    [[nodiscard]] const Pool& pool() const { return pool_; }

private:
    PBUFKIT_SIDE_PATH Status require_observed(std::size_t count);

    Pool pool_;
    Observer* observer_;
    Resource resource_;
};

}  // namespace pbufkit::detail
