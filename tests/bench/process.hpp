#pragma once

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <functional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace pbufkit::bench {

/// A child whose output is thrown away. It does not outlive this object.
class Process {
public:
    explicit Process(const std::function<void()>& body) : id_(fork()) {
        if (id_ < 0) throw std::runtime_error("cannot fork");
        if (id_ != 0) return;
        dup2(open("/dev/null", O_WRONLY), STDOUT_FILENO);
        dup2(STDOUT_FILENO, STDERR_FILENO);
        body();
        _exit(1);
    }
    Process(const Process&) = delete;
    Process& operator=(const Process&) = delete;
    ~Process() {
        if (id_ != 0 && kill(id_, SIGKILL) == 0) waitpid(id_, nullptr, 0);
    }

    /// Waits for it to succeed. Gives its peak of memory in MB.
    double finish() {
        int status = 0;
        rusage usage{};
        wait4(std::exchange(id_, 0), &status, 0, &usage);
        if (status != 0) throw std::runtime_error("a command failed");
        return static_cast<double>(usage.ru_maxrss) * 1024 / 1e6;
    }

private:
    pid_t id_;
};

inline std::function<void()> command(std::vector<std::string> words) {
    return [words = std::move(words)]() mutable {
        std::vector<char*> pointers(words.size() + 1);
        for (std::size_t i = 0; i < words.size(); ++i) pointers[i] = words[i].data();
        execvp(pointers[0], pointers.data());
    };
}

}  // namespace pbufkit::bench
