#pragma once

#include <functional>

#include "cli/setup.hpp"

namespace pbufkit::app {

/// The outputs that are capture files. Empty names are ignored.
struct CaptureOutputs {
    std::string replies{};
    std::string annotated{};
    std::string recording{};
};

/// Before any work: refuses outputs that could not be written, or would overwrite an input, each other, or
/// any other file that is not an earlier output.
void check_outputs(const OutputOptions& output, const CaptureOutputs& captures,
                   const std::vector<std::string>& inputs);

inline Keeps keeps_for(const OutputOptions& output) {
    return {.timeline = !output.csv.empty(), .history = !output.html.empty()};
}

struct Outcome {
    Page page;
    std::function<std::string()> json;
    std::function<std::string()> csv;
    RunVerdict verdict;
    std::string error{};  ///< Why the run ended early, if it did.
};

/// Writes every output that it can, and then throws the first error, if there was one. Gives the exit status.
int publish(const OutputOptions& output, const Outcome& outcome);
/// The same, for `echo` and `replay`.
int publish(const OutputOptions& output, Report report, const Setup& setup);

void prepend(const std::vector<std::string>& earlier, std::vector<std::string>& warnings);

}  // namespace pbufkit::app
