#include "sim/any_heap.hpp"

#include <fmt/format.h>

namespace pbufkit::app {
namespace {

SizeClassHeap::Config size_classes_of(const Settings& settings) {
    if (settings.size_classes.empty()) return SizeClassHeap::for_packets(settings.heap_size, settings.align);
    SizeClassHeap::Config config{.alignment = settings.align};
    std::copy(settings.size_classes.begin(), settings.size_classes.end(), config.classes.begin());
    return config;
}

}  // namespace

template <class H>
AnyHeap::Choice AnyHeap::make(const typename H::Config& config) {
    // Aligned in advance, so that offsets do not depend on where the storage happens to lie.
    const std::size_t size = H::storage_size(config);
    std::byte* start = detail::align_up(storage_.allocate(size + config.alignment).data(), config.alignment);
    return Choice(std::in_place_type<H>, std::span(start, size), config);
}

AnyHeap::Choice AnyHeap::make(const Settings& settings, Search search) {
    switch (settings.heap) {
        case HeapKind::first_fit:
            if (search == Search::index) return make<IndexedHeap>({settings.heap_size, settings.align});
            return make<FirstFitHeap>({settings.heap_size, settings.align});
        case HeapKind::tlsf: return make<TlsfHeap>({settings.heap_size, settings.align});
        case HeapKind::size_class: return make<SizeClassHeap>(size_classes_of(settings));
        case HeapKind::libc: break;
    }
    return Choice(std::in_place_type<LibcHeap>, LibcHeap::Config{settings.heap_size, settings.align});
}

AnyHeap::AnyHeap(const Settings& settings, Search search) : heap_(make(settings, search)) {
    if (stats().capacity != 0) return;
    if (!settings.size_classes.empty() && settings.heap == HeapKind::size_class) {
        throw Failure("--size-classes make no heap", "Give each class a size of its own");
    }
    throw Failure(
        fmt::format("a {} heap of {} bytes has no room for a block", name(settings.heap), settings.heap_size),
        "Raise --heap-size");
}

HeapRef AnyHeap::ref() {
    return std::visit([](auto& heap) { return HeapRef(heap); }, heap_);
}

HeapStats AnyHeap::stats() const {
    return std::visit([](const auto& heap) { return heap.stats(); }, heap_);
}

std::size_t AnyHeap::largest_hole() const {
    return std::visit([](const auto& heap) { return heap.largest_hole(); }, heap_);
}

bool AnyHeap::check() const {
    return std::visit([](const auto& heap) { return heap.check(); }, heap_);
}

void AnyHeap::walk(BlockVisitor visit) const {
    std::visit([&](const auto& heap) { heap.walk(visit); }, heap_);
}

}  // namespace pbufkit::app
