#include "support/child_process.hpp"

#include <sys/prctl.h>
#include <sys/resource.h>

#include <boost/process.hpp>
#include <boost/process/extend.hpp>
#include <thread>

namespace pbufkit::app {

namespace process = boost::process;

struct ChildProcess::Child : process::child {
    using child::child;
};

ChildProcess::ChildProcess(const std::vector<std::string>& command, const Options& options)
    : is_detached_(options.is_detached) {
    const std::string& name = command[0];
    const std::string path = name.find('/') == std::string::npos ? process::search_path(name).string() : name;
    if (path.empty()) throw std::system_error(std::make_error_code(std::errc::no_such_file_or_directory));
    process::environment environment = boost::this_process::environment();
    for (const auto& [variable, value] : options.environment) environment[variable] = value;
    const auto prepare = [&](auto& /*executor*/) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        for (const int descriptor : options.descriptors) fcntl(descriptor, F_SETFD, 0);
        dup2(options.out, STDOUT_FILENO);
        dup2(options.errors, STDERR_FILENO);
        for (const auto& [resource, most] : options.limits) {
            const rlimit limit{most, most};
            setrlimit(resource, &limit);
        }
        if (!options.is_detached) return;
        setpgid(0, 0);
        dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    };
    child_ = std::make_unique<Child>(process::exe = path,
                                     process::args = std::vector(command.begin() + 1, command.end()),
                                     environment, process::extend::on_exec_setup = prepare);
}

ChildProcess::~ChildProcess() { stop(); }

bool ChildProcess::has_ended() {
    std::error_code was_reaped;
    return !child_->running(was_reaped);
}

/// Boost's own is deprecated, as it is unreliable.
bool ChildProcess::wait_for(std::chrono::milliseconds limit) {
    const auto deadline = std::chrono::steady_clock::now() + limit;
    while (!has_ended() && std::chrono::steady_clock::now() < deadline)
        std::this_thread::sleep_for(std::chrono::milliseconds{1});
    return has_ended();
}

int ChildProcess::stop() {
    constexpr std::chrono::seconds time_to_clean_up{2};
    for (int signal = SIGTERM; !has_ended(); signal = SIGKILL) {
        kill(is_detached_ ? -child_->id() : child_->id(), signal);
        wait_for(time_to_clean_up);
    }
    if (std::exchange(is_detached_, false)) kill(-child_->id(), SIGKILL);
    return child_->exit_code() + (fatal_signal() != 0 ? 128 : 0);
}

int ChildProcess::fatal_signal() const {
    return WIFSIGNALED(child_->native_exit_code()) ? child_->exit_code() : 0;
}

pid_t ChildProcess::id() const { return child_->id(); }

}  // namespace pbufkit::app
