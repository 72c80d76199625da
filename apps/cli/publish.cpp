#include "cli/publish.hpp"

#include "report/data.hpp"
#include "report/terminal.hpp"
#include "support/output_file.hpp"

namespace pbufkit::app {
void check_outputs(const OutputOptions& output, const std::vector<std::string>& captures,
                   const std::vector<std::string>& inputs) {
    std::vector<std::string> paths{output.json, output.csv, output.html};
    if (std::count(captures.begin(), captures.end(), "-") != 0) {
        throw Failure("a capture cannot go to standard output, where the report goes", "Name a file");
    }
    if (std::count(paths.begin(), paths.end(), "-") > 1) {
        throw Failure("only one of --json, --csv and --html can go to standard output",
                      "Name a file for the rest");
    }
    paths.insert(paths.end(), captures.begin(), captures.end());
    std::erase_if(paths, [](const std::string& path) { return path.empty() || path == "-"; });
    for (auto path = paths.begin(); path != paths.end(); ++path) {
        for (const std::string& input : inputs) {
            if (is_same_file(input == "-" ? "/dev/stdin" : input, *path)) {
                throw Failure(*path + " is an input, and would be overwritten", "Name another file to write");
            }
        }
        if (std::any_of(paths.begin(), path,
                        [&](const std::string& other) { return is_same_file(other, *path); })) {
            throw Failure(*path + " is named for two outputs", "Give each its own file");
        }
        check_writable(*path);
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
