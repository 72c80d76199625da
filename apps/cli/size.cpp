#include "cli/publish.hpp"
#include "cli/size_counters.hpp"
#include "report/data.hpp"
#include "report/terminal.hpp"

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

void add_counters(const std::string& path, lwip::Options& options, Setup& setup, lwip::Given& given) {
    given.counters = read_counters(path, options, setup.warnings);
    setup.input_files.push_back(path);
    const lwip::Counter* buffers = given.counters.find(lwip::rx_pool);
    if (buffers != nullptr && buffers->capacity != 0) given.firmware.rx_buffers = buffers->capacity;
}

}  // namespace

int run(const SizeOptions& options) {
    Setup setup = make_setup(options.device);
    if (!setup.lwip) throw Failure("size needs the device's options", "Add --lwipopts FILE or --elf FILE");
    lwip::Given given = given_in(options);
    setup.warnings.clear();  // So far they are about the echo server's limits, which the model does not have.
    if (!options.statistics.empty()) add_counters(options.statistics, *setup.lwip, setup, given);
    const lwip::Target target(*setup.lwip, given.firmware);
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
    return publish(options.output,
                   {size_page(advice, setup.rerun), [&] { return to_json(advice, *setup.lwip); },
                    [&] { return to_csv(advice.report); }, advice.verdict, advice.report.error});
}

}  // namespace pbufkit::app
