#pragma once

#include <sys/types.h>
#include <unistd.h>

#include <chrono>
#include <map>
#include <memory>
#include <string>
#include <vector>

namespace pbufkit::app {

/// A program that is run with no shell, and outlives neither this object nor the thread that made it.
class ChildProcess {
public:
    struct Options {
        int out = STDOUT_FILENO;
        int errors = STDERR_FILENO;
        std::map<std::string, std::string> environment{};  ///< Beside ours.
        std::map<int, std::size_t> limits{};               ///< By resource, as for `setrlimit`.
        std::vector<int> descriptors{};                    ///< That it inherits, beside the standard ones.
        /// It reads no input, hears no Ctrl-C, and takes the processes that it starts with it when it is
        /// stopped.
        bool is_detached = false;
    };

    /// Throws `std::system_error` if the program cannot be started.
    ChildProcess(const std::vector<std::string>& command, const Options& options);
    ~ChildProcess();

    bool has_ended();
    /// Says whether it ended in that time.
    bool wait_for(std::chrono::milliseconds limit);
    /// Ends it if it still runs. Gives its exit status as a shell would.
    int stop();
    /// The one that ended it, or 0. It must have ended.
    [[nodiscard]] int fatal_signal() const;
    [[nodiscard]] pid_t id() const;

private:
    struct Child;  // Keeps Boost, which is slow to compile, out of this header.
    std::unique_ptr<Child> child_;
    bool is_detached_;
};

}  // namespace pbufkit::app
