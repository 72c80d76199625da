#include "support/child_process.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <system_error>
#include <thread>

#include "pbufkit/detail/handles.hpp"

namespace pbufkit::app {
namespace {

constexpr std::chrono::seconds time_to_clean_up{2};

void confine(const ChildProcess::Limits& limits) {
    const rlimit memory{limits.memory, limits.memory};
    const rlimit file_size{limits.file_size, limits.file_size};
    setpgid(0, 0);
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    setenv("LC_ALL", "C", 1);
    setrlimit(RLIMIT_FSIZE, &file_size);
    setrlimit(RLIMIT_AS, &memory);
}

/// A successful `exec` closes `error_pipe`. After a failed one the parent reads the reason from it.
[[noreturn]] void become(const std::vector<char*>& words, const ChildProcess::Options& options,
                         int error_pipe) {
    dup2(options.out, STDOUT_FILENO);
    dup2(options.errors, STDERR_FILENO);
    if (options.limits) confine(*options.limits);
    execvp(words[0], words.data());
    const int reason = errno;
    _exit(write(error_pipe, &reason, sizeof reason) > 0 ? EXIT_FAILURE : 127);
}

}  // namespace

ChildProcess::ChildProcess(std::vector<std::string> command, const Options& options)
    : leads_group_(options.limits.has_value()) {
    std::vector<char*> words(command.size() + 1);
    for (std::size_t i = 0; i < command.size(); ++i) words[i] = command[i].data();

    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) throw std::system_error(errno, std::generic_category());
    const detail::Descriptor reading(ends[0]);
    {
        const detail::Descriptor writing(ends[1]);
        process_ = fork();
        if (process_ == 0) become(words, options, writing.get());
        if (process_ < 0) throw std::system_error(errno, std::generic_category());
    }
    int reason = 0;
    if (TEMP_FAILURE_RETRY(read(reading.get(), &reason, sizeof reason)) <= 0) return;
    waitpid(process_, nullptr, 0);
    throw std::system_error(reason, std::generic_category());
}

bool ChildProcess::has_ended() {
    int status = 0;
    if (!status_ && waitpid(process_, &status, WNOHANG) != 0) {
        status_ = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    }
    return status_.has_value();
}

bool ChildProcess::wait_for(std::chrono::milliseconds limit) {
    const auto deadline = std::chrono::steady_clock::now() + limit;
    while (!has_ended() && std::chrono::steady_clock::now() < deadline) {
        std::this_thread::sleep_for(std::chrono::milliseconds{1});
    }
    return has_ended();
}

int ChildProcess::stop() {
    for (int signal = SIGTERM; !has_ended(); signal = SIGKILL) {
        kill(leads_group_ ? -process_ : process_, signal);
        wait_for(time_to_clean_up);
    }
    return status_.value_or(0);
}

}  // namespace pbufkit::app
