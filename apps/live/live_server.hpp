#pragma once

#include "pbufkit/netif/capture_writer.hpp"
#include "pbufkit/netif/interface.hpp"
#include "pbufkit/netif/run_loop.hpp"
#include "sim/echo_server.hpp"
#include "support/output_file.hpp"

namespace pbufkit::app {

struct LiveOptions {
    Time duration = never;
    std::string recording{};
    Keeps keeps{};
    bool strict_checksums = false;
    /// Called a few times a second.
    std::function<void(EchoServer& server, Time now)> on_tick{};
};

/// The echo server on a real interface and the real clock.
class LiveServer final : private DeviceListener, private netif::RunLoop::Receiver {
public:
    LiveServer(netif::RunLoop& loop, netif::Interface& interface, const Settings& settings,
               const LiveOptions& options);

    /// Until the loop is stopped. If the interface or the recording fails, `Report::error` says why.
    Report run();

private:
    Store& store() override { return server_.store(); }
    void advance(Time now) override;
    void receive(const netif::Frame& frame) override;
    [[nodiscard]] Time next_deadline() const override;
    [[nodiscard]] bool needs_whole_frames() const override { return recording_.has_value(); }
    void on_sent(const Packet& frame, Time now) override;

    netif::RunLoop& loop_;
    netif::Interface& interface_;
    const LiveOptions& options_;
    EchoServer server_;
    std::optional<OutputCapture<netif::CaptureWriter>> recording_;
    std::vector<std::byte> flat_;
    Time epoch_{};
    Time now_{};
    Time next_tick_{};
};

}  // namespace pbufkit::app
