#include <array>
#include <cstdio>
#include <pbufkit/mem/checked.hpp>
#include <pbufkit/mem/tlsf_heap.hpp>
using namespace pbufkit;

void complain(void* /*context*/, const Misuse& misuse) {
    std::printf("%s in the block from line %u\n", name(misuse.kind), misuse.allocated_at.line);
}

int main() {
    std::array<std::byte, 4100> storage{};
    Checked<TlsfHeap> heap(storage, TlsfHeap::Config{.size = 4096});
    heap.on_misuse({complain});
    std::byte* block = heap.allocate(10).value();
    block[10] = std::byte{0};
    return heap.free(block).error() == Error::guard_damaged ? 0 : 1;
}
