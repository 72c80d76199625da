#pragma once

#include "pbufkit/netif/capture_writer.hpp"
#include "pbufkit/netif/interface.hpp"
#include "pbufkit/netif/run_loop.hpp"
#include "sim/echo_server.hpp"

namespace pbufkit::app {

struct LiveOptions {
    Time duration = never;
    std::string recording{};
    bool keeps_timeline = false;
    bool strict_checksums = false;
    /// Called a few times a second.
    std::function<void(EchoServer& server, Time now)> on_tick{};
    /// Says whether that signal ends the run.
    std::function<bool(int signal)> on_signal{};
};

/// The echo server on a real interface and the real clock.
class LiveServer final : private netif::DeviceListener, private netif::EventLoop::Client {
public:
    LiveServer(netif::EventLoop& loop, netif::Port& port, const Settings& settings,
               const LiveOptions& options);

    /// If the interface or the recording fails, the run ends and `Report::error` says why.
    Report run();

private:
    [[nodiscard]] Time clock() const { return netif::EventLoop::now() - start_; }
    void read_frames();
    Time on_wake() override;
    void on_signal(int number) override;
    void on_sent(const Packet& frame, Time now) override;

    netif::EventLoop& loop_;
    netif::Port& port_;
    const LiveOptions& options_;
    EchoServer server_;
    std::optional<netif::CaptureWriter> recording_;
    std::vector<std::byte> flat_;
    Time start_ = netif::EventLoop::now();
    Time epoch_ = std::chrono::system_clock::now().time_since_epoch();
    Time next_tick_{};
    std::uint64_t refused_writes_ = 0;
};

}  // namespace pbufkit::app
