#include "boards/any_heap.hpp"

#include "pbufkit/mem/first_fit_heap.hpp"
#include "pbufkit/mem/libc_heap.hpp"
#include "pbufkit/mem/tlsf_heap.hpp"

namespace pbufkit::app {
namespace {

template <Heap H>
std::unique_ptr<AnyHeap> heap_of_size(const HeapConfig& config) {
    return std::make_unique<StoredHeap<H>>(typename H::Config{config.size, config.alignment});
}

}  // namespace

std::unique_ptr<AnyHeap> make_heap(const HeapConfig& config) {
    switch (config.kind) {
        case HeapKind::first_fit: return heap_of_size<FirstFitHeap>(config);
        case HeapKind::tlsf: return heap_of_size<TlsfHeap>(config);
        case HeapKind::libc: return heap_of_size<LibcHeap>(config);
        case HeapKind::size_class: break;
    }
    return std::make_unique<StoredHeap<SizeClassHeap>>(config.classes);
}

}  // namespace pbufkit::app
