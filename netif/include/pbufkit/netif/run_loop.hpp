// Runs stacks on real interfaces and the real clock. This header does not need Boost's.
#pragma once

#include <functional>
#include <memory>

#include "pbufkit/netif/interface.hpp"
#include "pbufkit/stack/stack.hpp"

namespace boost::asio {
class io_context;
}

namespace pbufkit::netif {

/// Reads each attached interface when frames wait, and runs each stack's timers when they are due. Handlers
/// are called from the thread that runs the loop, and only one thread may. An interface that has gone throws
/// a `Failure` out of `run`.
class RunLoop {
public:
    /// Takes the place of a stack, if frames must pass through something of yours first.
    class Receiver {
    public:
        /// The one that frames may be read into.
        virtual Store& store() = 0;
        /// Sets the time, which starts from 0 at `attach`, and does the work that is due.
        virtual void advance(Time now) = 0;
        /// A frame has come, at the time of the last `advance`.
        virtual void receive(const Frame& frame) = 0;
        [[nodiscard]] virtual Time next_deadline() const = 0;
        /// Whether `Frame::bytes` must have all of a frame that lies in the pool, and not just its headers.
        [[nodiscard]] virtual bool needs_whole_frames() const { return false; }

    protected:
        ~Receiver() = default;
    };

    RunLoop();
    /// Works inside a context of yours, which must outlive the loop. Run that as you always do.
    explicit RunLoop(boost::asio::io_context& context);
    RunLoop(const RunLoop&) = delete;
    RunLoop& operator=(const RunLoop&) = delete;
    /// Leaves no work in the context.
    ~RunLoop();

    /// Both must live for as long as the loop runs. The stack's clock goes on from where it stands.
    void attach(Interface& interface, Stack& stack);
    void attach(Interface& interface, Receiver& receiver);

    /// Catches that signal from now on, and calls `action` from the loop each time it comes.
    void on_signal(int number, std::function<void()> action);

    /// Use a stack from anywhere but its own handlers through this, as in a callback of your Asio timer. It
    /// brings the clocks up to date first, and afterwards waits for any timer that `action` has started.
    void call(const std::function<void()>& action);

    /// Handles the frames that wait and the timers that are due, and returns. Not from a handler.
    void poll();
    /// Runs the context until `stop`.
    void run();
    /// Stops the context. A handler may call it.
    void stop();

private:
    struct Implementation;
    std::unique_ptr<Implementation> implementation_;
};

}  // namespace pbufkit::netif
