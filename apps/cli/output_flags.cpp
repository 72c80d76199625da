#include "output_flags.hpp"

#include "render/terminal.hpp"
#include "support/output_file.hpp"
#include "support/replaceable.hpp"

namespace pbufkit::app {
namespace {

void check_standard_output(const OutputFlags& output, const CaptureOutputs& captures) {
    if (captures.replies == "-" || captures.annotated == "-" || captures.recording == "-") {
        throw Failure("a capture cannot go to standard output, where the report goes", "Name a file");
    }
    if (std::ranges::count(std::array{output.json, output.csv, output.html}, "-") > 1) {
        throw Failure("only one of --json, --csv and --html can go to standard output",
                      "Name a file for the rest");
    }
}

}  // namespace

OutputFlags::OutputFlags(CLI::App& app, const std::string& when_it_fails) {
    const FlagGroup group{app, "Output"};
    group.text("--json", "FILE", json, "Write the report as JSON; - prints it in place of the text");
    group.text("--csv", "FILE", csv, "Write the timeline or table as CSV");
    group.text("--html", "FILE", html, "Write the report as one page");
    group.flag("--fail-on-drop", fail_on_drop, "Exit with status 1 if " + when_it_fails);
}

void OutputFlags::check(const std::vector<std::string>& inputs, const CaptureOutputs& captures) const {
    check_standard_output(*this, captures);
    const std::vector<std::pair<std::string, OutputKind>> outputs{
        {json, OutputKind::json},
        {csv, OutputKind::csv},
        {html, OutputKind::html},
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

int OutputFlags::publish(const Outcome& outcome) const {
    for (const std::string& warning : outcome.page.warnings) {
        (void)std::fprintf(stderr, "warning: %s\n", printable(warning).c_str());
    }
    std::string error = outcome.error;
    const auto write = [&error](const std::string& path, const std::function<std::string()>& render) {
        if (!path.empty()) keep_first_failure(error, [&] { write_all(path, render()); });
    };
    write(json, outcome.json);
    write(csv, outcome.csv);
    write(html, [&] { return render_html(outcome.page); });
    write(prints_data() ? "" : "-", [&] { return render_text(outcome.page, wants_colour(STDOUT_FILENO)); });
    if (!error.empty()) throw std::runtime_error(error);
    if (!fail_on_drop || outcome.verdict.is_enough()) return status::done;
    if (!outcome.verdict.is_unknown()) return status::memory_ran_out;
    throw Failure("--fail-on-drop cannot tell: " + outcome.verdict.doubt.reason,
                  outcome.verdict.doubt.remedy);
}

}  // namespace pbufkit::app
