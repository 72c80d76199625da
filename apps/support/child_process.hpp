#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

namespace pbufkit::app {

/// The command of `echo -- COMMAND`. It is run with no shell, and does not outlive this object.
class ChildProcess {
public:
    /// With `keeps_stdout_clear` its output goes to standard error.
    ChildProcess(std::vector<std::string> command, bool keeps_stdout_clear);
    ChildProcess(const ChildProcess&) = delete;
    ChildProcess& operator=(const ChildProcess&) = delete;
    ~ChildProcess() { stop(); }

    bool has_ended();
    /// Ends it if it still runs. Gives its exit status as a shell would.
    int stop();

private:
    pid_t process_ = 0;
    std::optional<int> status_;
};

}  // namespace pbufkit::app
