#include "app_flags.hpp"
#include "render/terminal.hpp"
#include "rig/sweep.hpp"
#include "traffic_flags.hpp"

namespace pbufkit::app {
namespace {

struct ExhaustCommand {
    explicit ExhaustCommand(CLI::App& app)
        : traffic(app),
          application(app, false),
          device(app, DeviceFlags::Scope::all),
          output(app, "no setting is lossless, and 2 if the runs cannot tell") {
        FlagGroup{app}.list("--sweep", "FLAG=VALUES", sweeps,
                            "As pool-size=1..64, heap-size=2000..16000:500 or heap=first-fit,tlsf; once or "
                            "twice [pool-size=1..64]");
    }

    int run() {
        Inputs inputs;
        Settings settings = device.settings(inputs);
        settings.app = application.program(inputs);
        if (settings.app) settings.app->is_quiet = true;
        if (sweeps.empty())
            sweeps = {"pool-size=" + std::to_string(settings.rx_ring + 1) + ".." +
                      std::to_string(settings.rx_ring + 64)};
        std::vector<Axis> axes;
        std::ranges::transform(sweeps, std::back_inserter(axes), Axis::parse);
        const Runner runner = traffic.runner(settings, inputs);
        output.check(inputs.files);

        const auto run_point = [&](const Settings& point, const Progress& progress) {
            return runner(point, {.progress = progress});
        };
        SweepReport report = sweep(axes, settings, run_point, StatusArea().progress());
        prepend(inputs.warnings, report.warnings);
        return output.publish({sweep_page(report, inputs.rerun), [&] { return to_json(report); },
                               [&] { return to_csv(report); }, report.verdict, report.error});
    }

    TrafficFlags traffic;
    AppFlags application;
    DeviceFlags device;
    OutputFlags output;
    std::vector<std::string> sweeps;
};

}  // namespace

Command exhaust_command(CLI::App& app) { return declare<ExhaustCommand>(app); }

}  // namespace pbufkit::app
