#include "cli/publish.hpp"
#include "report/terminal.hpp"

namespace pbufkit::app {

int run(const ReplayOptions& options) {
    Setup setup = make_setup(options.device);
    setup.settings.validate();
    const Runner runner = make_runner(options.traffic, setup);
    if (!options.annotate.empty() && options.traffic.capture.empty()) {
        throw Failure("--annotate needs a capture to comment on", "With a scenario, use --out or --html");
    }
    check_outputs(options.output, {options.out, options.annotate}, setup.input_files);
    Report report = runner(
        setup.settings, {options.out, options.annotate, keeps_for(options.output), StatusArea().progress()});
    return publish(options.output, std::move(report), setup);
}

}  // namespace pbufkit::app
