#pragma once

#include "stack/rig.hpp"

namespace pbufkit::test {

/// An application that does only what the test tells it to.
struct Manual final : TcpHandler {
    bool on_connection_request(Endpoint from, std::uint16_t /*local_port*/) override {
        return from.port != refused_port;
    }
    void on_connected(TcpConnection& opened) override { connection = &opened; }
    void on_readable(TcpConnection& /*connection*/) override {}
    void on_acknowledged(TcpConnection& /*connection*/, std::size_t count) override { acknowledged += count; }
    void on_writable(TcpConnection& /*connection*/) override { ++writable_calls; }
    void on_wake(TcpConnection& /*connection*/) override { ++wakes; }
    void on_closed(TcpConnection& /*connection*/, Error reason) override { ending = reason; }

    TcpConnection* connection = nullptr;
    std::optional<Error> ending;
    std::size_t acknowledged = 0;
    int writable_calls = 0;
    int wakes = 0;
    std::uint16_t refused_port = 0;
};

/// One established connection to a `Manual` on port 80. Both policies must speak the same TCP.
class Dialogue : public ::testing::TestWithParam<Policy> {
protected:
    void SetUp() override { ASSERT_TRUE(rig.stack.tcp().listen(80, app) && peer.connect()); }

    std::size_t write(std::size_t size) const { return *app.connection->send(pattern(size)); }
    std::size_t connections() const { return rig.memory.tracker.used(Resource::tcp_pcb); }

    Manual app;
    Rig rig{device_config(GetParam())};
    Peer peer{rig, 40000, 80};
};

inline const auto both_policies = ::testing::Values(Policy::fair, Policy::greedy);

}  // namespace pbufkit::test
