// Every heap, made the same way, for the suites that run on all of them.
#pragma once

#include <mutex>

#include "pbufkit/mem/checked.hpp"
#include "pbufkit/mem/libc_heap.hpp"
#include "pbufkit/mem/locked.hpp"
#include "pbufkit/mem/size_class_heap.hpp"
#include "pbufkit/mem/tlsf_heap.hpp"
#include "support/memory.hpp"

namespace pbufkit::test {

template <class H, class Plain = H>
struct HeapUnderTest {
    static typename Plain::Config config(std::size_t size, std::size_t alignment) {
        if constexpr (std::is_same_v<Plain, SizeClassHeap>) {
            return SizeClassHeap::for_packets(size, alignment);
        } else {
            return {size, alignment};
        }
    }

    static H make(Bytes& storage, std::size_t size, std::size_t alignment) {
        if constexpr (std::is_same_v<Plain, LibcHeap>) {
            return H(config(size, alignment));
        } else {
            storage.resize(Plain::storage_size(config(size, alignment)) + 1);
            return H(std::span(storage).subspan(1), config(size, alignment));  // Storage need not be aligned.
        }
    }

    explicit HeapUnderTest(std::size_t size = 16000, std::size_t alignment = 4)
        : heap(make(storage, size, alignment)) {
        heap.on_misuse({[](void* self, const Misuse& misuse) {
                            static_cast<HeapUnderTest*>(self)->misuses.push_back(misuse.kind);
                        },
                        this});
    }

    Bytes storage;
    H heap;
    std::vector<Error> misuses;
    static_assert(Heap<H>);
};

using AllHeaps =
    ::testing::Types<HeapUnderTest<FirstFitHeap>, HeapUnderTest<TlsfHeap>, HeapUnderTest<SizeClassHeap>,
                     HeapUnderTest<LibcHeap>, HeapUnderTest<Checked<TlsfHeap>, TlsfHeap>,
                     HeapUnderTest<Locked<FirstFitHeap, std::mutex>, FirstFitHeap>>;

}  // namespace pbufkit::test
