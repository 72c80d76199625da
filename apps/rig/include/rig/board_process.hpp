#pragma once

#include <chrono>

#include "analysis/findings.hpp"
#include "boards/channel.hpp"
#include "pbufkit/detail/handles.hpp"
#include "rig/settings.hpp"
#include "support/child_process.hpp"

namespace pbufkit::app {

/// The process of a user's board: its start, what it prints, and how it ends.
class BoardProcess {
public:
    /// Throws a `Failure` if the program cannot be run, or is no board of this version.
    explicit BoardProcess(const Program& program);

    Channel& channel() { return channel_; }
    /// Gives the board its turn. Says whether it answered; otherwise it has been ended, and `crash` says why.
    bool take_turns();
    /// A board whose clock moves has not hung.
    void note_progress() { waited_ = {}; }
    /// Passes on what it has printed, if that has not been done lately.
    void pass_on_output();
    /// Hangs up, and waits for the program to return from `main`. Says whether it did so with status 0.
    bool dismiss();
    /// Ends it. Time and frame are for the caller to fill in.
    Crash crash();

private:
    using Clock = std::chrono::steady_clock;

    struct Ends {
        detail::Descriptor ours;
        detail::Descriptor theirs;
    };

    static Ends make_socket();
    static Ends make_pipe();
    void start();
    void await_greeting();
    bool sleep();
    bool read_output();
    void read_last_output();
    void count_wait();

    const Program& program_;
    detail::Descriptor memory_{Channel::make_memory()};
    Ends socket_ = make_socket();
    Ends output_ = make_pipe();
    Channel channel_{Channel::Side::rig, memory_.get(), socket_.ours.get()};
    std::optional<ChildProcess> child_;
    std::string printed_;  // The end of it.
    Clock::time_point output_read_at_;
    Clock::time_point waiting_since_ = Clock::now();
    Clock::duration waited_{};
    bool is_out_of_time_ = false;
};

}  // namespace pbufkit::app
