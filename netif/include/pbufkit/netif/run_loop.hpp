#pragma once

#include <memory>

#include "pbufkit/stack/time.hpp"

namespace pbufkit::netif {

/// Waits for one descriptor, one deadline and the signals that end a run. It keeps Boost.Asio to one file.
class EventLoop {
public:
    class Client {
    public:
        /// Frames may be waiting, or the deadline has come. Returns the next deadline.
        virtual Time on_wake() = 0;
        /// SIGINT, SIGTERM, SIGHUP or SIGCHLD.
        virtual void on_signal(int number) = 0;

    protected:
        ~Client() = default;
    };

    /// Signals are caught from here on.
    EventLoop();
    ~EventLoop();

    /// The clock of deadlines.
    static Time now() { return std::chrono::steady_clock::now().time_since_epoch(); }

    /// Returns after `stop`. An exception from the client passes through.
    void run(int descriptor, Client& client);
    void stop();

private:
    class Implementation;
    std::unique_ptr<Implementation> implementation_;
};

}  // namespace pbufkit::netif
