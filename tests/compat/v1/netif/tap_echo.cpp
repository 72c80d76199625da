// Serves ping, UDP echo and TCP echo at 192.0.2.2 on a TAP device, until Ctrl-C.
//
//     g++ -std=c++20 tap_echo.cpp $(pkg-config --cflags --libs pbufkit-netif) -o tap_echo
//     sudo ./tap_echo tap0
#include <csignal>
#include <iostream>
#include <pbufkit/netif/run_loop.hpp>
#include <pbufkit/stack/echo.hpp>
#include <pbufkit/stack/host.hpp>
#include <random>

using namespace pbufkit;

int main(int argc, char** argv) try {
    if (argc != 2) throw std::invalid_argument("Usage: tap_echo NAME");
    constexpr std::uint16_t echo_port = 7;

    // If the device has to be created, the kernel's end of it becomes 192.0.2.1.
    const auto tap = netif::open_tap({.name = argv[1], .host_address = Ipv4Address::of(192, 0, 2, 1)});
    Host host(*tap, {.stack = {.mac = {{2, 0, 0, 0, 0, 2}},
                               .address = Ipv4Address::of(192, 0, 2, 2),
                               .seed = std::random_device{}()}});

    UdpEcho udp_echo(host);
    TcpEcho tcp_echo;
    if (!host.udp().bind(echo_port, udp_echo) || !host.tcp().listen(echo_port, tcp_echo)) return 1;

    netif::RunLoop loop;
    loop.attach(*tap, host);
    for (const int signal : {SIGINT, SIGTERM}) loop.on_signal(signal, [&] { loop.stop(); });
    std::cerr << "Serving 192.0.2.2 on " << tap->name() << '\n';
    loop.run();
    return 0;
} catch (const std::exception& failure) {
    std::cerr << failure.what() << '\n';
    return 2;
}
