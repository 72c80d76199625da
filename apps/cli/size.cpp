#include "cli/publish.hpp"
#include "inspect/configured.hpp"
#include "inspect/console/console.hpp"
#include "inspect/pool_names.hpp"
#include "report/data.hpp"
#include "report/terminal.hpp"
#include "support/text.hpp"

namespace pbufkit::app {
namespace {

lwip::Writes parse_writes(const std::string& text) {
    if (lower_case(text) == "either") return lwip::Writes::either;
    if (lower_case(text) == "copy") return lwip::Writes::copy;
    if (lower_case(text) == "no-copy") return lwip::Writes::no_copy;
    throw Failure("--writes '" + text + "' is unknown", "Choose from copy, no-copy, either");
}

lwip::Given given_in(const SizeOptions& options) {
    return {
        {parse_writes(options.writes), parse("--rx-buffers", options.rx_buffers, Unit::count, 0, UINT16_MAX),
         parse("--tx-ring", options.tx_ring, Unit::count, 0, UINT16_MAX)},
        parse("--connections", options.connections, Unit::count, 0, 1'000'000)};
}

void add_statistics(const std::string& path, const lwip::Options& options, Setup& setup, lwip::Given& given) {
    const inspect::Inspection console =
        inspect::inspect_console(path, read_file(path, inspect::max_console_size));
    if (console.usage.empty() && console.ran_out.empty()) {
        throw Failure(path + " has none of lwIP's memory statistics",
                      "Give what stats_display() printed after the capture");
    }
    for (const inspect::Usage& usage : console.usage) {
        given.statistics[inspect::option_for(usage.pool)] = {usage.peak.value_or(0),
                                                             usage.failures.value_or(0)};
    }
    for (const inspect::Shortage& shortage : console.ran_out) {
        std::uint64_t& failures = given.statistics[shortage.option].failures;
        failures = std::max<std::uint64_t>(failures, 1);
    }
    given.shows_leak = !console.leaks.empty();
    for (const inspect::Leak& leak : console.leaks) {
        setup.warnings.push_back(leak.pool + " seems to leak, which no size cures: " + leak.what + ".");
    }
    for (const std::string& warning : differences(console, options)) setup.warnings.push_back(warning);
    setup.input_files.push_back(path);
}

}  // namespace

int run(const SizeOptions& options) {
    Setup setup = make_setup(options.device);
    if (!setup.lwip) throw Failure("size needs the device's options", "Add --lwipopts FILE or --elf FILE");
    lwip::Given given = given_in(options);
    const lwip::Target target(*setup.lwip, given.firmware);
    setup.warnings.clear();  // So far they are about the echo server's limits, which the model does not have.
    if (!options.statistics.empty()) add_statistics(options.statistics, *setup.lwip, setup, given);
    const CaptureInput input = open_capture(options.traffic, Wanted::Lwip{target.window, target.mss}, setup);
    check_outputs(options.output, {}, setup.input_files);

    const lwip::Followed followed =
        lwip::follow(input, setup.settings, *setup.lwip, target,
                     {.keeps = keeps_for(options.output), .progress = StatusArea().progress()});
    given.candidates = setup.candidates;
    lwip::Advice advice = lwip::advise(followed, *setup.lwip, given);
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
