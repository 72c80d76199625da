#pragma once

#include "analysis/recorder.hpp"
#include "command_line.hpp"

namespace pbufkit::app {

/// The outputs that are capture files. Empty names are ignored.
struct CaptureOutputs {
    std::string replies{};
    std::string annotated{};
    std::string recording{};
};

struct Outcome {
    Page page;
    std::function<std::string()> json;
    std::function<std::string()> csv;
    RunVerdict verdict;
    std::string error{};  ///< Why the run ended early, if it did.
};

struct OutputFlags {
    OutputFlags(CLI::App& app, const std::string& when_it_fails);

    /// Before any work: refuses outputs that could not be written, or would overwrite an input, each other,
    /// or any other file that is not an earlier output.
    void check(const std::vector<std::string>& inputs, const CaptureOutputs& captures = {}) const;
    /// Writes every output that it can, and then throws the first error, if there was one. Gives the exit
    /// status.
    [[nodiscard]] int publish(const Outcome& outcome) const;

    [[nodiscard]] Keeps keeps() const { return {.timeline = !csv.empty(), .history = !html.empty()}; }
    [[nodiscard]] bool prints_data() const { return json == "-" || csv == "-" || html == "-"; }

    std::string json;
    std::string csv;
    std::string html;
    bool fail_on_drop = false;
};

inline void prepend(const std::vector<std::string>& earlier, std::vector<std::string>& warnings) {
    warnings.insert(warnings.begin(), earlier.begin(), earlier.end());
}

}  // namespace pbufkit::app
