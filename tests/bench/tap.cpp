// Echo servers on a TAP device, each in a process of its own, with the kernel's sockets as the client.
#include <benchmark/benchmark.h>
#include <linux/if_tun.h>
#include <net/if.h>
#include <netinet/in.h>
#include <poll.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/uio.h>

#include <algorithm>
#include <chrono>
#include <optional>
#include <thread>

#include "bench/client.hpp"
#include "bench/lwip_echo.hpp"
#include "bench/process.hpp"
#include "pbufkit/detail/handles.hpp"
#include "pbufkit/netif/host_network.hpp"

namespace pbufkit::bench {
namespace {

using Buffer = std::array<std::byte, 2048>;

int open_tap() {
    const int device = open("/dev/net/tun", O_RDWR);
    ifreq request{};
    request.ifr_flags = IFF_TAP | IFF_NO_PI;
    std::memcpy(request.ifr_name, "peer0", 6);
    ioctl(device, TUNSETIFF, &request);
    netif::configure_interface("peer0", 1500, client_ip, 24);
    return device;
}

/// The least that can be done: swapping addresses and ports leaves every checksum right.
void bare_loop() {
    const int device = open_tap();
    Buffer frame{};
    const auto swap = [&](std::size_t at, std::size_t size) {
        std::swap_ranges(&frame[at], &frame[at + size], &frame[at + size]);
    };
    for (ssize_t length = 0; (length = read(device, frame.data(), frame.size())) > 0;) {
        swap(0, 6);
        if (wire::ArpMessage arp; arp.read(std::span(frame).subspan(14))) {
            wire::put_mac(&frame[6], server_mac);
            wire::ArpMessage{wire::ArpMessage::reply, server_mac, server_ip, arp.sender_mac, arp.sender}
                .write(&frame[14]);
        } else {
            swap(26, 4);
            swap(34, 2);
        }
        if (write(device, frame.data(), static_cast<std::size_t>(length)) < 0) return;
    }
}

void lwip_loop() {
    const int device = open_tap();
    LwipEcho& server = LwipEcho::instance();
    server.transmit = [device](pbuf& frame) {
        std::array<iovec, 16> parts{};
        std::size_t count = 0;
        for (pbuf* part = &frame; part != nullptr; part = part->next) {
            parts.at(count++) = {part->payload, part->len};
        }
        benchmark::DoNotOptimize(writev(device, parts.data(), static_cast<int>(count)));
    };
    Buffer frame{};
    for (ssize_t length = 0; (length = read(device, frame.data(), frame.size())) > 0;) {
        server.input(std::span(frame).first(static_cast<std::size_t>(length)));
    }
}

/// Gives the server and this thread a core each. Left alone, the scheduler sometimes puts both on one.
class Server {
public:
    explicit Server(const std::function<void()>& serve) {
        sched_getaffinity(0, sizeof allowed_, &allowed_);
        move_to_core(1);
        process_.emplace(serve);
        move_to_core(0);
    }
    Server(const Server&) = delete;
    Server& operator=(const Server&) = delete;
    ~Server() { sched_setaffinity(0, sizeof allowed_, &allowed_); }

private:
    void move_to_core(int index) const {
        cpu_set_t chosen{};
        for (std::size_t core = 0; core < CPU_SETSIZE; ++core) {
            if (CPU_ISSET(core, &allowed_) && index-- == 0) CPU_SET(core, &chosen);
        }
        sched_setaffinity(0, sizeof chosen, &chosen);  // With only one core this fails, and changes nothing.
    }

    cpu_set_t allowed_{};
    std::optional<Process> process_;
};

/// Tries until the server's device is up.
detail::Descriptor connect_to_server(int type) {
    const sockaddr_in server{AF_INET, htons(7), {htonl(server_ip.value)}, {}};
    for (int tries = 0; tries < 500; ++tries, std::this_thread::sleep_for(std::chrono::milliseconds{10})) {
        detail::Descriptor client(socket(AF_INET, type, 0));
        const timeval patience{5, 0};
        setsockopt(client.get(), SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
        if (connect(client.get(), reinterpret_cast<const sockaddr*>(&server), sizeof server) == 0) {
            return client;
        }
    }
    throw std::runtime_error("the server did not start");
}

/// An item is one datagram of 64 bytes, there and back.
void udp_on_tap(benchmark::State& state, const std::function<void()>& serve) {
    const Server server(serve);
    const detail::Descriptor client = connect_to_server(SOCK_DGRAM);
    std::array<char, 64> data{};
    const auto ask = [&] { send(client.get(), data.data(), data.size(), 0); };
    const auto is_answered = [&] { return recv(client.get(), data.data(), data.size(), 0) == 64; };
    ask();
    if (!is_answered()) return state.SkipWithError("the server does not answer");

    for (int in_flight = 0; in_flight < 64; ++in_flight) ask();
    for ([[maybe_unused]] auto iteration : state) {
        if (!is_answered()) return state.SkipWithError("datagrams were lost");
        ask();
    }
}

/// An item is 1 KiB, there and back.
void tcp_on_tap(benchmark::State& state, const std::function<void()>& serve) {
    constexpr std::size_t chunk = 1 << 20;
    const Server server(serve);
    const detail::Descriptor client = connect_to_server(SOCK_STREAM);
    std::vector<char> data(65536);
    std::size_t received = 0;
    std::size_t wanted = 0;
    for ([[maybe_unused]] auto iteration : state) {
        for (wanted += chunk; received < wanted;) {
            pollfd ready{client.get(), POLLIN | POLLOUT, 0};
            if (poll(&ready, 1, 5000) != 1 || (ready.revents & POLLERR) != 0) {
                return state.SkipWithError("the connection stalled");
            }
            if ((ready.revents & POLLOUT) != 0) send(client.get(), data.data(), data.size(), MSG_DONTWAIT);
            if ((ready.revents & POLLIN) == 0) continue;
            received += static_cast<std::size_t>(
                std::max<ssize_t>(recv(client.get(), data.data(), data.size(), 0), 0));
        }
    }
    state.SetItemsProcessed(static_cast<std::int64_t>(received / 1024));
}

// Debian's lwIP has windows of 65,535 bytes, and malloc behind them.
const auto with_lwips_windows =
    command({PBUFKIT_COMMAND, "echo", "--tcp-window=65535", "--tcp-send-buffer=65535", "--heap-size=1MiB",
             "--pool-size=256", "--tcp-segments=256"});

BENCHMARK_CAPTURE(udp_on_tap, ours, command({PBUFKIT_COMMAND, "echo"}))
    ->Name("tap_udp/pbufkit")
    ->UseRealTime();
BENCHMARK_CAPTURE(udp_on_tap, bare, bare_loop)->Name("tap_udp/bare_loop")->UseRealTime();
BENCHMARK_CAPTURE(tcp_on_tap, ours, with_lwips_windows)->Name("tap_tcp/pbufkit")->UseRealTime();
BENCHMARK_CAPTURE(tcp_on_tap, lwip, lwip_loop)->Name("tap_tcp/lwip")->UseRealTime();

}  // namespace
}  // namespace pbufkit::bench
