#pragma once

#include <algorithm>

#include "pbufkit/detail/pinned.hpp"
#include "pbufkit/mem/heap.hpp"

namespace pbufkit::detail {

/// The counters and the misuse handler that every heap keeps.
class HeapCounters : Pinned {
public:
    [[nodiscard]] const HeapStats& stats() const { return stats_; }
    void on_misuse(MisuseHandler handler) { handler_ = handler; }

protected:
    void count_allocation(std::size_t footprint, std::size_t end) {
        stats_.used += footprint;
        raise(stats_.peak, stats_.used);
        raise(stats_.extent, end);
    }

    void count_search(std::size_t visited) {
        stats_.blocks_visited += visited;
        raise(stats_.longest_search, visited);
    }

    Error count_failure() {
        ++stats_.failures;
        return Error::heap_full;
    }

    [[gnu::cold, gnu::noinline]] Error refuse(Error kind, const void* pointer) {
        ++stats_.illegal_frees;
        handler_({.kind = kind, .pointer = pointer});
        return kind;
    }

    HeapStats stats_;

private:
    static void raise(std::size_t& record, std::size_t value) {
        if (value > record) [[unlikely]] {
            record = value;
        }
    }

    MisuseHandler handler_;
};

}  // namespace pbufkit::detail
