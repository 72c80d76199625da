#include "options/preprocessor.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <system_error>

#include "pbufkit/detail/handles.hpp"
#include "support/child_process.hpp"
#include "support/failure.hpp"

namespace pbufkit::app::lwip {
namespace {

constexpr std::chrono::seconds time_limit{5};
constexpr std::size_t most_memory = std::size_t{1} << 30U;
constexpr std::size_t most_output = std::size_t{32} << 20U;

std::string contents_of(const detail::Descriptor& file) {
    std::string text(static_cast<std::size_t>(lseek(file.get(), 0, SEEK_END)), '\0');
    text.resize(
        static_cast<std::size_t>(std::max<ssize_t>(pread(file.get(), text.data(), text.size(), 0), 0)));
    return text;
}

/// It exits with 1 after an error in the source, and otherwise fails only at a limit.
bool runs_to_its_end(const std::vector<std::string>& command, int out, int errors) {
    try {
        // Its messages are parsed, so they must be in English.
        ChildProcess cpp(command, {.out = out,
                                   .errors = errors,
                                   .environment = {{"LC_ALL", "C"}},
                                   .limits = {{RLIMIT_AS, most_memory}, {RLIMIT_FSIZE, most_output}},
                                   .is_detached = true});
        return cpp.wait_for(time_limit) && cpp.stop() <= 1;
    } catch (const std::system_error&) {
        throw Failure("cannot run the C preprocessor", "Install it: the package is named cpp or gcc");
    }
}

}  // namespace

ProcessOutput run_preprocessor(const std::vector<std::string>& arguments) {
    std::vector<std::string> command{"cpp"};
    command.insert(command.end(), arguments.begin(), arguments.end());
    const detail::Descriptor out = detail::make_temporary_file();
    const detail::Descriptor errors = detail::make_temporary_file();
    const bool ended = runs_to_its_end(command, out.get(), errors.get());

    ProcessOutput output{contents_of(out), contents_of(errors)};
    const bool ran_out = output.errors.find("out of memory allocating") != std::string::npos ||
                         output.errors.find("virtual memory exhausted") != std::string::npos;
    if (!ended || ran_out) {
        throw Failure("the C preprocessor passed its limit of 5 seconds, 1 GiB of memory or 32 MiB of output",
                      "Look for an #include or a macro that never ends");
    }
    return output;
}

}  // namespace pbufkit::app::lwip
