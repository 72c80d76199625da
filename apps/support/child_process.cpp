#include "support/child_process.hpp"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "lwip/options/subprocess.hpp"
#include "support/units.hpp"

namespace pbufkit::app {

ChildProcess::ChildProcess(std::vector<std::string> command, bool keeps_stdout_clear) {
    const std::vector<char*> words = lwip::argument_vector(command);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    if (keeps_stdout_clear) posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
    const int error = posix_spawnp(&process_, words[0], &actions, nullptr, words.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    if (error != 0) {
        throw Failure("cannot run " + command[0] + ": " + netif::describe_errno(error),
                      "Name a program that is installed; for a pipeline, use sh -c '...'");
    }
}

bool ChildProcess::has_ended() {
    int status = 0;
    if (!status_ && waitpid(process_, &status, WNOHANG) != 0) {
        status_ = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    }
    return status_.has_value();
}

int ChildProcess::stop() {
    for (int waits = 0; !has_ended(); ++waits) {
        if (waits == 0) kill(process_, SIGTERM);
        if (waits == 200) kill(process_, SIGKILL);
        std::this_thread::sleep_for(std::chrono::milliseconds{10});
    }
    return status_.value_or(0);
}

}  // namespace pbufkit::app
