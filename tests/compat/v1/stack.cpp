#include <cassert>
#include <deque>
#include <pbufkit/mem/arena.hpp>
#include <pbufkit/mem/first_fit_heap.hpp>
#include <pbufkit/mem/typed_pool.hpp>
#include <pbufkit/stack/stack.hpp>
#include <vector>
using namespace pbufkit;

struct Node final : Link {
    explicit Node(std::uint8_t host) : config{.mac = {{2, 0, 0, 0, 0, host}}, .address = Ipv4Address::of(192, 0, 2, host)} {}

    void transmit(Packet&& frame) override { (void)frame.copy_out(0, sent.emplace_back(frame.size())); }
    void deliver_to(Node& other) {
        for (; !sent.empty(); sent.pop_front()) other.stack.input(*other.store.copy_of(sent.front(), Place::pool), Time{});
    }

    Stack::Config config;
    std::vector<std::byte> heap_bytes{FirstFitHeap::storage_size({.size = 8000})};
    std::vector<std::byte> store_bytes{Store::storage_size({})};
    std::vector<std::byte> stack_bytes{Stack::storage_size(config)};
    FirstFitHeap heap{heap_bytes, {.size = 8000}};
    Store store{heap, store_bytes, {}};
    Stack stack{store, *this, stack_bytes, config};
    std::deque<std::vector<std::byte>> sent;
};

/// Keeps a copy of all that a connection says, for as long as it lives.
struct Server final : TcpHandler {
    explicit Server(HeapRef from) : heap(from) {}

    void on_connected(TcpConnection& connection) override {
        connection.user_data = (*arenas.make(heap, Arena::Config{.block_size = 512})).release();
    }
    void on_readable(TcpConnection& connection) override {
        const std::size_t size = connection.received().size();
        const Result<std::byte*> copy = static_cast<Arena*>(connection.user_data)->allocate(size);
        if (!copy) return connection.abort();
        (void)connection.received().copy_out(0, {*copy, size});
        connection.consume(size);
        kept += size;
        if (connection.peer_closed()) connection.close();
    }
    void on_closed(TcpConnection& connection, Error /*reason*/) override {
        arenas.adopt(static_cast<Arena*>(connection.user_data)).reset();  // Every copy goes at once.
    }

    HeapRef heap;
    TypedPool<Arena, TcpConfig{}.connections> arenas;
    std::size_t kept = 0;
};

struct Client final : TcpHandler {
    void on_connected(TcpConnection& connection) override {
        assert(connection.send(std::as_bytes(std::span("hello"))));
        connection.close();
    }
};

int main() {
    Node device(2);
    Node peer(1);
    Server server(device.heap);
    Client client;
    assert(device.stack.tcp().listen(80, server));
    assert(peer.stack.tcp().connect({device.config.address, 80}, client));
    while (!peer.sent.empty()) {
        peer.deliver_to(device);
        device.deliver_to(peer);
    }
    assert(server.kept == 6 && device.heap.stats().peak > 512 && device.heap.stats().used == 0);
}
