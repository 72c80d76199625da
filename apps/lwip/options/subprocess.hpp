#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace pbufkit::app::lwip {

struct ProcessOutput {
    std::string out;
    std::string errors;
};

/// Runs the system preprocessor with no shell, and with limits on time, memory and output. It may fail, as it
/// does at an `#error`, and still give output.
ProcessOutput run_preprocessor(const std::vector<std::string>& arguments);

/// Pointers into `command`, ended by null, as `exec` wants them.
std::vector<char*> argument_vector(std::vector<std::string>& command);

/// A folder that is removed with all that is in it.
class TemporaryFolder {
public:
    TemporaryFolder();
    TemporaryFolder(const TemporaryFolder&) = delete;
    TemporaryFolder& operator=(const TemporaryFolder&) = delete;
    ~TemporaryFolder();

    [[nodiscard]] const std::filesystem::path& path() const { return path_; }

private:
    std::filesystem::path path_;
};

}  // namespace pbufkit::app::lwip
