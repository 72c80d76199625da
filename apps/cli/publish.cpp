#include "cli/publish.hpp"

#include "report/data.hpp"
#include "report/terminal.hpp"
#include "support/output_file.hpp"
#include "support/replaceable.hpp"

namespace pbufkit::app {
namespace {

void check_standard_output(const OutputOptions& output, const CaptureOutputs& captures) {
    if (captures.replies == "-" || captures.annotated == "-" || captures.recording == "-") {
        throw Failure("a capture cannot go to standard output, where the report goes", "Name a file");
    }
    if (std::ranges::count(std::array{output.json, output.csv, output.html}, "-") > 1) {
        throw Failure("only one of --json, --csv and --html can go to standard output",
                      "Name a file for the rest");
    }
}

}  // namespace

void check_outputs(const OutputOptions& output, const CaptureOutputs& captures,
                   const std::vector<std::string>& inputs) {
    check_standard_output(output, captures);
    const std::vector<std::pair<std::string, OutputKind>> outputs{
        {output.json, OutputKind::json},
        {output.csv, OutputKind::csv},
        {output.html, OutputKind::html},
        {captures.replies, OutputKind::replies},
        {captures.annotated, OutputKind::annotated},
        {captures.recording, OutputKind::recording}};
    std::vector<std::string> taken;
    for (const auto& [path, kind] : outputs) {
        if (path.empty() || path == "-") continue;
        for (const std::string& input : inputs) {
            if (is_same_file(input == "-" ? "/dev/stdin" : input, path)) {
                throw Failure(path + " is an input, and would be overwritten", "Name another file to write");
            }
        }
        for (const std::string& other : taken) {
            if (is_same_file(other, path))
                throw Failure(path + " is named for two outputs", "Give each its own file");
        }
        check_writable(path);
        check_replaceable(path, kind);
        taken.push_back(path);
    }
}

int publish(const OutputOptions& output, const Outcome& outcome) {
    for (const std::string& warning : outcome.page.warnings) {
        (void)std::fprintf(stderr, "warning: %s\n", printable(warning).c_str());
    }
    std::string error = outcome.error;
    const auto write = [&error](const std::string& path, const std::function<std::string()>& render) {
        if (!path.empty()) keep_first_failure(error, [&] { write_all(path, render()); });
    };
    const bool prints_text = output.json != "-" && output.csv != "-" && output.html != "-";
    write(output.json, outcome.json);
    write(output.csv, outcome.csv);
    write(output.html, [&] { return render_html(outcome.page); });
    write(prints_text ? "-" : "", [&] { return render_text(outcome.page, wants_colour(STDOUT_FILENO)); });
    if (!error.empty()) throw std::runtime_error(error);
    if (!output.fail_on_drop || outcome.verdict.is_enough()) return status::done;
    if (!outcome.verdict.is_unknown()) return status::memory_ran_out;
    throw Failure("--fail-on-drop cannot tell: " + outcome.verdict.doubt.reason,
                  outcome.verdict.doubt.remedy);
}

void prepend(const std::vector<std::string>& earlier, std::vector<std::string>& warnings) {
    warnings.insert(warnings.begin(), earlier.begin(), earlier.end());
}

int publish(const OutputOptions& output, Report report, const Setup& setup) {
    prepend(setup.warnings, report.warnings);
    return publish(output, {run_page(report, setup.rerun), [&] { return to_json(report); },
                            [&] { return to_csv(report); }, verdict_on(report), report.error});
}

}  // namespace pbufkit::app
