#pragma once

#include <memory>
#include <utility>

#include "pbufkit/detail/pinned.hpp"

namespace pbufkit::app {

/// A first-in, first-out queue of fixed size, whose entries are made and used where they lie.
template <class Entry>
class Ring : detail::Pinned {
public:
    explicit Ring(std::size_t capacity)
        : begin_(std::allocator<Entry>().allocate(capacity)), end_(begin_ + capacity) {}
    ~Ring() {
        clear();
        std::allocator<Entry>().deallocate(begin_, static_cast<std::size_t>(end_ - begin_));
    }

    [[nodiscard]] bool empty() const { return first_ == nullptr; }
    [[nodiscard]] bool full() const { return empty() ? begin_ == end_ : next_ == first_; }
    Entry& front() { return *first_; }
    [[nodiscard]] const Entry& front() const { return *first_; }

    /// There must be room.
    template <class... Members>
    void push(Members&&... members) {
        // Starting over when the queue has drained keeps a lightly used one in the cache.
        if (empty()) first_ = next_ = begin_;
        new (std::exchange(next_, after(next_))) Entry{std::forward<Members>(members)...};
    }
    void pop() {
        Entry* second = after(first_);
        std::destroy_at(std::exchange(first_, second == next_ ? nullptr : second));
    }
    void clear() {
        while (!empty()) pop();
    }

private:
    Entry* after(Entry* entry) const { return entry + 1 == end_ ? begin_ : entry + 1; }

    Entry* begin_;
    Entry* end_;
    Entry* first_ = nullptr;
    Entry* next_ = nullptr;
};

}  // namespace pbufkit::app
