#include "cli/publish.hpp"
#include "report/data.hpp"
#include "report/terminal.hpp"

namespace pbufkit::app {
namespace {

lwip::Writes parse_writes(const std::string& text) {
    if (lower_case(text) == "copy") return lwip::Writes::copy;
    if (lower_case(text) == "no-copy") return lwip::Writes::no_copy;
    throw Failure("--writes '" + text + "' is unknown", "Choose from copy, no-copy");
}

}  // namespace

int run(const SizeOptions& options) {
    Setup setup = make_setup(options.device);
    if (!setup.lwip) throw Failure("size needs the device's options", "Add --lwipopts FILE");
    const lwip::Target target(*setup.lwip, parse_writes(options.writes));
    const std::size_t connections = parse("--connections", options.connections, Unit::count, 0, 1'000'000);
    setup.warnings.clear();  // So far they are about the echo server's limits, which the model does not have.
    const CaptureInput input = open_capture(options.traffic, Role::lwip_device, setup);
    check_outputs(options.output, {}, setup.input_files);

    const lwip::Followed followed =
        lwip::follow(input, setup.settings, *setup.lwip, target,
                     {.keeps = keeps_for(options.output), .progress = StatusArea().progress()});
    lwip::Advice advice = lwip::advise(followed, *setup.lwip, target, connections);
    std::vector<std::string>& warnings = advice.report.warnings;
    prepend(setup.warnings, warnings);
    for (const lwip::Problem& doubt : setup.lwip->doubts) warnings.push_back(doubt.message);
    for (const char* flag : {"heap", "size-classes", "policy", "descriptors", "app-delay", "port"}) {
        if (options.device.settings.contains(flag)) {
            warnings.push_back(std::string("--") + flag +
                               " has no bearing on size, which models lwIP itself.");
        }
    }
    return publish(options.output,
                   {size_page(advice, setup.rerun), [&] { return to_json(advice); },
                    [&] { return to_csv(advice.report); }, advice.verdict, advice.report.error});
}

}  // namespace pbufkit::app
