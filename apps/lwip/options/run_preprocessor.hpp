#pragma once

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

}  // namespace pbufkit::app::lwip
