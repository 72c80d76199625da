// Ping, UDP echo and TCP echo in static memory, with the sizes that the command has by default.
#include <array>
#include <pbufkit/mem/first_fit_heap.hpp>
#include <pbufkit/stack/echo.hpp>

#include "file_driver.hpp"
#include "startup.hpp"

namespace {

using namespace pbufkit;

constexpr std::uint16_t echo_port = 7;
constexpr FirstFitHeap::Config heap_config{.size = 16000};
constexpr Store::Config store_config{.pool_size = 16, .pool_bufsize = 1536, .descriptors = 96};
constexpr Stack::Config stack_config{.mac = {{0x02, 0, 0, 0, 0, 0x02}},
                                     .address = Ipv4Address::of(192, 0, 2, 2),
                                     .seed = 0};  // On a real network, take it from the chip's random source.

std::array<std::byte, FirstFitHeap::storage_size(heap_config)> heap_storage;
std::array<std::byte, Store::storage_size(store_config)> store_storage;
std::array<std::byte, Stack::storage_size(stack_config)> stack_storage;

FileDriver driver;
FirstFitHeap heap(heap_storage, heap_config);
Store store(heap, store_storage, store_config);
Stack stack(store, driver, stack_storage, stack_config);
UdpEcho udp_echo(stack);
TcpEcho tcp_echo;

}  // namespace

bool run() {
    if (!stack.udp().bind(echo_port, udp_echo) || !stack.tcp().listen(echo_port, tcp_echo)) return false;

    // A real board sleeps here until a frame comes or `next_deadline` passes.
    while (const std::optional<Time> arrival = driver.wait_for_frame()) {
        while (stack.next_deadline().count() <= arrival->count()) stack.advance(stack.next_deadline());
        if (Result<Packet> frame = driver.receive(stack)) stack.input(std::move(*frame), *arrival);
    }
    return driver.is_sound() && heap.stats().used == 0 && store.pool().stats().used == 0;
}
