#include <cstdio>
#include <deque>
#include <pbufkit/mem/arena.hpp>
#include <pbufkit/mem/libc_heap.hpp>
#include <pbufkit/mem/typed_pool.hpp>
#include <pbufkit/stack/host.hpp>
using namespace pbufkit;

struct Node final : Link {
    explicit Node(std::uint8_t number)
        : host(*this, {.stack = {.mac = {{2, 0, 0, 0, 0, number}}, .address = Ipv4Address::of(192, 0, 2, number)}}) {}

    void transmit(Packet&& frame) override {
        if (!frame.copy_out(0, sent.emplace_back(frame.size()))) sent.pop_back();
    }
    void deliver_to(Node& other) {
        for (; !sent.empty(); sent.pop_front()) other.host.receive(sent.front(), Time{});
    }

    std::deque<std::vector<std::byte>> sent;
    Host host;
};

/// Keeps a copy of all that a connection says, for as long as it lives.
struct Server final : TcpHandler {
    void on_connected(TcpConnection& connection) override {
        connection.user_data = arenas.make(heap, Arena::Config{.block_size = 512}).value().release();
    }
    void on_readable(TcpConnection& connection) override {
        const std::size_t size = connection.received().size();
        const Result<std::byte*> copy = static_cast<Arena*>(connection.user_data)->allocate(size);
        if (!copy || !connection.received().copy_out(0, {*copy, size})) return connection.abort();
        connection.consume(size);
        kept += size;
        if (connection.peer_closed()) connection.close();
    }
    void on_closed(TcpConnection& connection, Error /*reason*/) override {
        arenas.adopt(static_cast<Arena*>(connection.user_data)).reset();  // Every copy goes at once.
    }

    LibcHeap heap{{.size = 8000}};
    TypedPool<Arena, TcpConfig{}.connections> arenas;
    std::size_t kept = 0;
};

struct Client final : TcpHandler {
    void on_connected(TcpConnection& connection) override {
        connection.send(std::as_bytes(std::span("hello"))) ? connection.close() : connection.abort();
    }
};

int main() {
    Server server;
    Client client;
    Node device(2);
    Node peer(1);
    if (!device.host.tcp().listen(80, server)) return 1;
    if (!peer.host.tcp().connect({device.host.address(), 80}, client)) return 1;
    while (!peer.sent.empty()) {
        peer.deliver_to(device);
        device.deliver_to(peer);
    }
    std::printf("The server got %zu bytes.\n", server.kept);  // 6
    return server.kept == 6 && server.heap.stats().used == 0 ? 0 : 1;
}
