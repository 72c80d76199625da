#include "pbufkit/netif/run_loop.hpp"

#include <fcntl.h>
#include <sys/timerfd.h>

#include <utility>  // Boost 1.74's Asio uses std::exchange without including it.

#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/signal_set.hpp>
#include <csignal>

namespace pbufkit::netif {

namespace asio = boost::asio;

/// The deadline is a timerfd, not an Asio timer: moving it cancels no operation, so the two waits that are
/// pending keep reusing the two blocks that Asio caches, and a frame costs no allocation.
class EventLoop::Implementation {
public:
    Implementation() { signals_.add(SIGHUP); }

    void run(int descriptor, Client& client) {
        client_ = &client;
        frames_.assign(fcntl(descriptor, F_DUPFD_CLOEXEC, 0));
        wait_for_signal();
        wait_for_frames();
        wait_for_deadline();
        wake();
        context_.run();
    }

    void stop() { context_.stop(); }

private:
    /// Most deadlines only move later. Waking once too early is cheaper than a system call for each move.
    void wake() {
        const Time deadline = std::max(client_->on_wake(), Time{1});
        if (deadline >= armed_for_) return;
        armed_for_ = deadline;
        const auto seconds = std::chrono::floor<std::chrono::seconds>(deadline);
        const itimerspec setting{{}, {seconds.count(), (deadline - seconds).count()}};
        timerfd_settime(timer_.native_handle(), TFD_TIMER_ABSTIME, &setting, nullptr);
    }

    void wait_for_frames() {
        frames_.async_wait(asio::posix::descriptor_base::wait_read, [this](const boost::system::error_code&) {
            wake();  // If the wait failed because the device has gone, the read says so.
            wait_for_frames();
        });
    }

    void wait_for_deadline() {
        timer_.async_wait(asio::posix::descriptor_base::wait_read, [this](const boost::system::error_code&) {
            std::uint64_t expiries = 0;
            if (read(timer_.native_handle(), &expiries, sizeof expiries) > 0) armed_for_ = never;
            wake();
            wait_for_deadline();
        });
    }

    void wait_for_signal() {
        signals_.async_wait([this](const boost::system::error_code& error, int number) {
            if (error) return;
            client_->on_signal(number);
            wait_for_signal();
        });
    }

    asio::io_context context_{1};
    asio::signal_set signals_{context_, SIGINT, SIGTERM, SIGCHLD};
    asio::posix::stream_descriptor frames_{context_};
    asio::posix::stream_descriptor timer_{context_,
                                          timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK)};
    Client* client_ = nullptr;
    Time armed_for_ = never;
};

EventLoop::EventLoop() : implementation_(std::make_unique<Implementation>()) {}

EventLoop::~EventLoop() = default;

void EventLoop::run(int descriptor, Client& client) { implementation_->run(descriptor, client); }

void EventLoop::stop() { implementation_->stop(); }

}  // namespace pbufkit::netif
