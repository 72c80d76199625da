#pragma once

#include <sys/types.h>
#include <unistd.h>

#include <chrono>
#include <optional>
#include <string>
#include <vector>

namespace pbufkit::app {

/// A program that is run with no shell, and does not outlive this object.
class ChildProcess {
public:
    /// For a tool that works on the user's files, which could make it run away.
    struct Limits {
        std::size_t memory = 0;
        std::size_t file_size = 0;
    };

    struct Options {
        int out = STDOUT_FILENO;
        int errors = STDERR_FILENO;
        /// With limits it is a tool of ours: it reads no input, writes its messages in English so that they
        /// can be parsed, and takes the processes that it starts with it when it is stopped.
        std::optional<Limits> limits{};
    };

    /// Throws `std::system_error` if the program cannot be started.
    ChildProcess(std::vector<std::string> command, const Options& options);
    ChildProcess(const ChildProcess&) = delete;
    ChildProcess& operator=(const ChildProcess&) = delete;
    ~ChildProcess() { stop(); }

    bool has_ended();
    /// Says whether it ended in that time.
    bool wait_for(std::chrono::milliseconds limit);
    /// Ends it if it still runs. Gives its exit status as a shell would.
    int stop();

private:
    pid_t process_ = 0;
    bool leads_group_;
    std::optional<int> status_;
};

}  // namespace pbufkit::app
