// Packets, checksums and echoes in memory, beside Debian's lwIP.
#include <benchmark/benchmark.h>

#include "bench/frames.hpp"
#include "bench/lwip_echo.hpp"
#include "pbufkit/mem/first_fit_heap.hpp"
#include "pbufkit/stack/echo.hpp"

namespace pbufkit::bench {
namespace {

struct Board final : Link {
    static constexpr FirstFitHeap::Config heap_config{16000};
    static constexpr Stack::Config stack_config{server_mac, server_ip};

    // The board lives in memory, as a program's does, and its geometry is not known to the optimiser.
    Board() { benchmark::DoNotOptimize(this); }
    void transmit(Packet&& frame) override { bytes_sent += frame.size(); }
    void input(std::span<const std::byte> frame) { stack.input(*store.copy_of(frame, Place::pool), {}); }

    std::array<std::byte, FirstFitHeap::storage_size(heap_config)> heap_storage{};
    std::array<std::byte, Store::storage_size({})> store_storage{};
    std::array<std::byte, Stack::storage_size(stack_config)> stack_storage{};
    FirstFitHeap heap{heap_storage, heap_config};
    Store store{heap, store_storage, {}};
    Stack stack{store, *this, stack_storage, stack_config};
    UdpEcho echo{stack};
    std::size_t bytes_sent = 0;
};

template <Place place>
void packet_life(benchmark::State& state) {
    Board board;
    for ([[maybe_unused]] auto iteration : state) {
        Result<Packet> packet = place == Place::pool ? board.store.allocate_pool(1400, headroom::transport)
                                                     : board.store.allocate_heap(1400, headroom::transport);
        Result<std::span<std::byte>> header = packet->push(20);
        benchmark::DoNotOptimize(header->data());
        if (!header || !packet->pull(20)) return state.SkipWithError("the packet has no header");
    }
}

void lwip_packet_life(benchmark::State& state) {
    LwipEcho::instance();
    for ([[maybe_unused]] auto iteration : state) {
        pbuf* packet = pbuf_alloc(PBUF_TRANSPORT, 1400, PBUF_RAM);
        pbuf_add_header(packet, 20);
        benchmark::DoNotOptimize(packet->payload);
        pbuf_remove_header(packet, 20);
        pbuf_free(packet);
    }
}

template <class Sum>
void checksum(benchmark::State& state, Sum sum) {
    const std::vector<std::byte> bytes(1500, std::byte{0xA7});
    for ([[maybe_unused]] auto iteration : state) {
        std::span<const std::byte> unknown = bytes;
        benchmark::DoNotOptimize(unknown);
        benchmark::DoNotOptimize(sum(unknown));
    }
}

template <detail::SumKernel kernel>
void our_checksum(benchmark::State& state) {
    checksum(state, [](auto bytes) { return detail::sum_with(kernel, bytes); });
}

void lwip_checksum(benchmark::State& state) {
    checksum(state, [](auto bytes) { return inet_chksum(bytes.data(), detail::u16(bytes.size())); });
}

template <class Server>
void echo(benchmark::State& state, Server& server, std::size_t& bytes_sent) {
    const std::vector<std::byte> frame = udp_request(static_cast<std::size_t>(state.range(0)));
    server.input(arp_request());
    bytes_sent = 0;
    for ([[maybe_unused]] auto iteration : state) server.input(frame);
    if (bytes_sent != static_cast<std::size_t>(state.iterations()) * frame.size()) {
        state.SkipWithError("some requests got no reply");
    }
}

void our_echo(benchmark::State& state) {
    Board board;
    (void)board.stack.udp().bind(7, board.echo);
    echo(state, board, board.bytes_sent);
}

void lwip_echo(benchmark::State& state) {
    std::size_t bytes_sent = 0;
    LwipEcho::instance().transmit = [&bytes_sent](pbuf& frame) { bytes_sent += frame.tot_len; };
    echo(state, LwipEcho::instance(), bytes_sent);
}

template <detail::SumKernel kernel>
bool add_if_supported(const char* name) {
    return detail::is_supported(kernel) &&
           benchmark::RegisterBenchmark(name, our_checksum<kernel>) != nullptr;
}

[[maybe_unused]] const std::array kernels{add_if_supported<detail::SumKernel::avx512>("checksum/avx512"),
                                          add_if_supported<detail::SumKernel::avx2>("checksum/avx2"),
                                          add_if_supported<detail::SumKernel::portable>("checksum/portable")};
BENCHMARK(lwip_checksum)->Name("checksum/lwip");
BENCHMARK(packet_life<Place::pool>)->Name("packet/pool");
BENCHMARK(packet_life<Place::heap>)->Name("packet/heap");
BENCHMARK(lwip_packet_life)->Name("packet/lwip");
BENCHMARK(our_echo)->Name("udp_echo/pbufkit")->Arg(64)->Arg(1514);
BENCHMARK(lwip_echo)->Name("udp_echo/lwip")->Arg(64)->Arg(1514);

}  // namespace
}  // namespace pbufkit::bench
