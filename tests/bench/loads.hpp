// The work that is measured, the same for either stack and on either processor.
//
// `Timer` is called with one round of the work, and says how often it ran it. Each load says whether every
// round did what it should.
#pragma once

#include "bench/client.hpp"
#include "pbufkit/pbuf/packet.hpp"

namespace pbufkit::bench {

/// What a server's driver notes. While the work is timed, it reads only lengths.
struct Sent {
    std::size_t bytes = 0;
    bool keeps_headers = false;
    std::array<std::byte, Client::tcp_payload_at> headers{};
};

/// Hides where a pointer leads from the optimiser, and makes it believe that the memory is used.
template <class T>
[[gnu::always_inline]] inline T* opaque(T* pointer) {
    asm volatile("" : "+r"(pointer) : : "memory");
    return pointer;
}

template <Place place, class Server, class Timer>
bool packet_life(Server& server, Timer timer) {
    timer([&] { server.template use_one_packet<place>(); });
    return server.template use_one_packet<place>();  // A round that had leaked would make this fail.
}

template <class Sum, class Timer>
bool checksum(Sum sum, Timer timer) {
    alignas(64) static std::array<std::byte, 1500> bytes;
    bytes.fill(std::byte{0xA7});
    std::size_t size = bytes.size();
    std::uint16_t result = 0;
    timer([&] {
        result = sum(wire::Bytes(opaque(bytes.data()), *opaque(&size)));
        opaque(&result);
    });
    return result == 0xFFFF - 0xA7A7 * 750 % 0xFFFF;
}

template <class Server, class Timer>
bool udp_echo(Server& server, Client& client, std::size_t frame_size, Timer timer) {
    server.input(client.arp_request());
    const wire::Bytes request = client.udp_request(frame_size);
    server.sent.bytes = 0;
    const std::size_t rounds = timer([&] { server.input(request); });
    return server.sent.bytes == rounds * frame_size;
}

template <class Server, class Timer>
bool tcp_echo(Server& server, Client& client, std::size_t frame_size, Timer timer) {
    server.input(client.arp_request());
    server.sent.keeps_headers = true;
    server.input(client.syn());
    server.input(client.ack_of(server.sent.headers));
    client.prepare_segments(frame_size);
    server.sent = {};
    const std::size_t rounds = timer([&] { server.input(client.next_segment()); });
    const bool worked = server.sent.bytes == rounds * frame_size;
    server.input(client.reset());
    return worked;
}

}  // namespace pbufkit::bench
