#include "lwip/options/subprocess.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <csignal>
#include <thread>

#include "pbufkit/detail/handles.hpp"
#include "support/units.hpp"

namespace pbufkit::app::lwip {
namespace {

using namespace std::chrono_literals;

constexpr auto time_limit = 5s;
constexpr rlim_t memory_limit = rlim_t{1} << 30U;
constexpr rlim_t output_limit = rlim_t{32} << 20U;
constexpr int could_not_start = 127;

[[noreturn]] void become_preprocessor(const std::vector<char*>& words, int out, int errors) {
    const rlimit memory{memory_limit, memory_limit};
    const rlimit output{output_limit, output_limit};
    setpgid(0, 0);  // `cpp` starts a second process, which must end with it.
    dup2(open("/dev/null", O_RDONLY), STDIN_FILENO);
    dup2(out, STDOUT_FILENO);
    dup2(errors, STDERR_FILENO);
    setenv("LC_ALL", "C", 1);  // Its messages are parsed.
    setrlimit(RLIMIT_FSIZE, &output);
    setrlimit(RLIMIT_AS, &memory);
    execvp(words[0], words.data());
    _exit(could_not_start);
}

std::optional<int> wait_with_limit(pid_t child) {
    const auto deadline = std::chrono::steady_clock::now() + time_limit;
    int status = 0;
    while (waitpid(child, &status, WNOHANG) == 0) {
        if (std::chrono::steady_clock::now() > deadline) {
            kill(-child, SIGKILL);
            waitpid(child, &status, 0);
            return std::nullopt;
        }
        std::this_thread::sleep_for(1ms);
    }
    return status;
}

std::string contents_of(const netif::Descriptor& file) {
    std::string text(static_cast<std::size_t>(lseek(file.get(), 0, SEEK_END)), '\0');
    text.resize(
        static_cast<std::size_t>(std::max<ssize_t>(pread(file.get(), text.data(), text.size(), 0), 0)));
    return text;
}

}  // namespace

std::vector<char*> argument_vector(std::vector<std::string>& command) {
    std::vector<char*> words(command.size() + 1);
    for (std::size_t i = 0; i < command.size(); ++i) words[i] = command[i].data();
    return words;
}

ProcessOutput run_preprocessor(const std::vector<std::string>& arguments) {
    std::vector<std::string> command{"cpp"};
    command.insert(command.end(), arguments.begin(), arguments.end());
    const std::vector<char*> words = argument_vector(command);

    const netif::Descriptor out = netif::make_temporary_file();
    const netif::Descriptor errors = netif::make_temporary_file();
    const pid_t child = fork();
    if (child == 0) become_preprocessor(words, out.get(), errors.get());
    const std::optional<int> status = child < 0 ? could_not_start << 8 : wait_with_limit(child);
    if (status && WIFEXITED(*status) && WEXITSTATUS(*status) == could_not_start) {
        throw Failure("cannot run the C preprocessor", "Install it: the package is named cpp or gcc");
    }
    ProcessOutput output{contents_of(out), contents_of(errors)};
    const bool ran_out = output.errors.find("out of memory allocating") != std::string::npos ||
                         output.errors.find("virtual memory exhausted") != std::string::npos;
    if (!status || !WIFEXITED(*status) || WEXITSTATUS(*status) > 1 || ran_out) {
        throw Failure("the C preprocessor passed its limit of 5 seconds, 1 GiB of memory or 32 MiB of output",
                      "Look for an #include or a macro that never ends");
    }
    return output;
}

TemporaryFolder::TemporaryFolder() {
    std::error_code no_folder;
    std::string name = std::filesystem::temp_directory_path(no_folder) / "pbufkit-XXXXXX";
    if (no_folder || mkdtemp(name.data()) == nullptr) {
        throw Failure("cannot make a temporary folder", "Set TMPDIR to a folder that you may write to");
    }
    path_ = name;
}

TemporaryFolder::~TemporaryFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
}

}  // namespace pbufkit::app::lwip
