// Sharing an allocator between threads or with interrupts.
#pragma once

#include <utility>

#include "pbufkit/detail/pinned.hpp"
#include "pbufkit/mem/heap.hpp"

namespace pbufkit {

/// `NoLock`, `std::mutex`, or a class of yours whose `lock` masks interrupts and whose `unlock` restores
/// them.
template <class L>
concept Lock = requires(L lock) {
    lock.lock();
    lock.unlock();
};

struct NoLock {
    static void lock() {}
    static void unlock() {}
};

namespace detail {

/// `std::lock_guard`, which bare-metal toolchains may lack.
template <Lock L>
class Guard : Pinned {
public:
    explicit Guard(L& lock) : lock_(lock) { lock_.lock(); }
    ~Guard() { lock_.unlock(); }

private:
    L& lock_;
};

}  // namespace detail

/// A heap or pool with a lock around every call. Visitors and misuse handlers run under the lock.
template <Allocator A, Lock L>
class Locked {
public:
    /// The arguments are those of `A`'s constructor.
    template <class... Args>
    explicit Locked(Args&&... args) : inner_(std::forward<Args>(args)...) {}

    /// Runs `action(allocator)` under the lock, for calls not listed here or several in one step.
    template <class Action>
    auto with(Action action) const {
        const detail::Guard<L> guard(lock_);
        return action(inner_);
    }

    Result<std::byte*> allocate(std::size_t size, Origin origin = Origin::here()) {
        return with([=](A& inner) { return detail::allocate_for(inner, size, origin); });
    }
    Result<std::byte*> allocate() requires(!Heap<A>) {
        return with([](A& inner) { return inner.allocate(); });
    }
    Status free(void* pointer) {
        return with([=](A& inner) { return inner.free(pointer); });
    }
    Status trim(void* pointer, std::size_t size) requires Heap<A> {
        return with([=](A& inner) { return inner.trim(pointer, size); });
    }
    void on_misuse(MisuseHandler handler) {
        with([=](A& inner) { inner.on_misuse(handler); });
    }

    [[nodiscard]] std::size_t footprint(const void* pointer) const requires Heap<A> {
        return with([=](A& inner) { return inner.footprint(pointer); });
    }
    [[nodiscard]] std::size_t largest_hole() const requires Heap<A> {
        return with([](A& inner) { return inner.largest_hole(); });
    }
    [[nodiscard]] auto stats() const {
        return with([](A& inner) { return inner.stats(); });
    }
    [[nodiscard]] bool check() const {
        return with([](A& inner) { return inner.check(); });
    }
    void walk(BlockVisitor visit) const {
        with([=](A& inner) { inner.walk(visit); });
    }
    [[nodiscard]] std::size_t alignment() const { return inner_.alignment(); }
    [[nodiscard]] std::span<std::byte> region() const { return inner_.region(); }

private:
    mutable A inner_;
    mutable L lock_;
};

}  // namespace pbufkit
