// Connects from 192.0.2.2 on a TAP device to a port of 192.0.2.1, sends a text, and prints the answer. The
// stack runs inside the program's own Asio context, beside a timer that ends a wait of ten seconds.
//
//     sudo ./tcp_client tap0 8080 $'GET / HTTP/1.0\r\n\r\n'
#include <boost/asio/io_context.hpp>
#include <boost/asio/steady_timer.hpp>
#include <iostream>
#include <pbufkit/netif/run_loop.hpp>
#include <pbufkit/stack/host.hpp>
#include <random>

using namespace pbufkit;

namespace {

class Client final : public TcpHandler {
public:
    Client(std::string_view text, netif::RunLoop& loop)
        : unsent_(std::as_bytes(std::span(text))), loop_(loop) {}

    void on_connected(TcpConnection& connection) override { on_writable(connection); }

    void on_writable(TcpConnection& connection) override {
        unsent_ = unsent_.subspan(*connection.send(unsent_));  // With no room it takes 0, and calls again.
        if (unsent_.empty()) connection.close();
    }

    void on_readable(TcpConnection& connection) override {
        for (const std::span<const std::byte> part : connection.received()) {
            std::cout << std::string_view(reinterpret_cast<const char*>(part.data()), part.size());
        }
        connection.consume(connection.received().size());
    }

    void on_closed(TcpConnection& /*connection*/, Error reason) override {
        ending = reason;
        loop_.stop();
    }

    Error ending = Error::none;

private:
    std::span<const std::byte> unsent_;
    netif::RunLoop& loop_;
};

std::uint16_t parse_port(const std::string& text) {
    const unsigned long port = std::strtoul(text.c_str(), nullptr, 10);
    if (port == 0 || port > UINT16_MAX) throw std::invalid_argument("A port is a number from 1 to 65535.");
    return static_cast<std::uint16_t>(port);
}

}  // namespace

int main(int argc, char** argv) try {
    if (argc != 4) throw std::invalid_argument("Usage: tcp_client NAME PORT TEXT");
    const Endpoint server{Ipv4Address::of(192, 0, 2, 1), parse_port(argv[2])};
    const auto tap = netif::open_tap({.name = argv[1], .host_address = server.address});
    Host host(*tap, {.stack = {.mac = {{2, 0, 0, 0, 0, 2}},
                               .address = Ipv4Address::of(192, 0, 2, 2),
                               .seed = std::random_device{}()}});

    boost::asio::io_context context;
    netif::RunLoop loop(context);
    loop.attach(*tap, host);
    Client client(argv[3], loop);
    TcpHandle handle;
    loop.call([&] { handle = host.tcp().connect(server, client).value()->handle(); });

    boost::asio::steady_timer patience(context, std::chrono::seconds(10));
    patience.async_wait([&](const boost::system::error_code& /*error*/) {
        loop.call([&] {
            if (TcpConnection* connection = handle.get()) connection->abort();
        });
    });
    context.run();
    if (client.ending == Error::none) return 0;
    std::cerr << "The connection failed: " << name(client.ending) << '\n';
    return 1;
} catch (const std::exception& failure) {
    std::cerr << failure.what() << '\n';
    return 2;
}
