#pragma once

#include <memory>
#include <variant>

#include "pbufkit/mem/first_fit_heap.hpp"
#include "pbufkit/mem/heap_ref.hpp"
#include "pbufkit/mem/libc_heap.hpp"
#include "pbufkit/mem/tlsf_heap.hpp"
#include "sim/indexed_heap.hpp"
#include "sim/settings.hpp"

namespace pbufkit::app {

/// Bytes that are not touched until they are used, so a large pool costs only what a run needs of it.
class Storage {
public:
    std::span<std::byte> allocate(std::size_t size) {
        bytes_.reset(static_cast<std::byte*>(::operator new(size)));
        return {bytes_.get(), size};
    }

private:
    struct Deleter {
        void operator()(std::byte* bytes) const { ::operator delete(bytes); }
    };
    std::unique_ptr<std::byte, Deleter> bytes_;
};

/// The heap that the settings name, with its storage.
class AnyHeap {
public:
    /// How a first-fit heap finds a hole. The results are the same: a walk is quicker among the few blocks of
    /// a device, and an index among many.
    enum class Search : std::uint8_t { walk, index };

    explicit AnyHeap(const Settings& settings, Search search = Search::walk);

    HeapRef ref();
    [[nodiscard]] HeapStats stats() const;
    [[nodiscard]] std::size_t largest_hole() const;
    [[nodiscard]] bool check() const;
    void walk(BlockVisitor visit) const;

private:
    using Choice = std::variant<FirstFitHeap, IndexedHeap, TlsfHeap, SizeClassHeap, LibcHeap>;

    template <class H>
    Choice make(const typename H::Config& config);
    Choice make(const Settings& settings, Search search);

    Storage storage_;
    Choice heap_;
};

}  // namespace pbufkit::app
