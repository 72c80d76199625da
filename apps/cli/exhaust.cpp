#include "cli/publish.hpp"
#include "report/data.hpp"
#include "report/terminal.hpp"

namespace pbufkit::app {

int run(const ExhaustOptions& options) {
    Setup setup = make_setup(options.device);
    std::vector<Axis> axes;
    axes.reserve(options.sweeps.size());
    for (const std::string& text : options.sweeps) axes.push_back(Axis::parse(text));
    if (axes.empty()) {
        const std::uint64_t ring = setup.settings.rx_ring;
        axes.push_back(
            Axis::parse("pool-size=" + std::to_string(ring + 1) + ".." + std::to_string(ring + 64)));
    }
    const Runner runner = make_runner(options.traffic, setup);
    check_outputs(options.output, {}, setup.input_files);

    SweepReport report = sweep(
        axes, setup.settings,
        [&](const Settings& settings, const Progress& progress) {
            return runner(settings, {.progress = progress});
        },
        StatusArea().progress());
    prepend(setup.warnings, report.warnings);
    return publish(options.output, {sweep_page(report, setup.rerun), [&] { return to_json(report); },
                                    [&] { return to_csv(report); }, report.verdict, report.error});
}

}  // namespace pbufkit::app
