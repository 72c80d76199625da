#include <cstdio>
#include <pbufkit/mem/tlsf_heap.hpp>
#include <pbufkit/mem/tracker.hpp>
#include <pbufkit/pbuf/cursor.hpp>
#include <pbufkit/pbuf/store.hpp>
#include <vector>
using namespace pbufkit;

int main() {
    const TlsfHeap::Config heap_config{.size = 8000};
    const Store::Config store_config{.pool_size = 8, .pool_bufsize = 128};
    std::vector<std::byte> heap_bytes(TlsfHeap::storage_size(heap_config));
    std::vector<std::byte> store_bytes(Store::storage_size(store_config));
    TlsfHeap heap(heap_bytes, heap_config);
    Tracker tracker;  // Optional. It knows who holds what.
    Store store(heap, store_bytes, store_config, &tracker);

    Packet packet = store.allocate_pool(300, headroom::transport).value();
    std::printf("%zu segments\n", packet.segment_count());  // 3
    Writer writer(packet);
    if (!writer.skip(70) || !writer.write<std::uint32_t>(0xC0FFEE)) return 1;  // Across two segments.

    Packet slice = packet.slice(70, 4).value();
    std::puts(name(packet.push(8).error()));  // shared
    if (!slice.unshare() || !packet.push(8)) return 1;
    std::printf("%X\n", Reader(slice).read<std::uint32_t>().value());  // C0FFEE

    packet = {};
    slice = {};
    return tracker.leak_report().empty() ? 0 : 1;
}
