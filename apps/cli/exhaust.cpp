#include "app_flags.hpp"
#include "render/terminal.hpp"
#include "rig/fail_each.hpp"
#include "rig/sweep.hpp"
#include "traffic_flags.hpp"

namespace pbufkit::app {
namespace {

Run without_outputs(const Runner& runner) {
    return [&runner](const Settings& settings, const Progress& progress) {
        return runner(settings, {.progress = progress});
    };
}

struct ExhaustCommand {
    explicit ExhaustCommand(CLI::App& app)
        : traffic(app),
          application(app, AppFlags::Use::many_runs),
          device(app, DeviceFlags::Scope::all),
          output(app, "no setting is lossless or a failure does harm, and 2 if the runs cannot tell") {
        FlagGroup{app}.list("--sweep", "FLAG=VALUES", sweeps,
                            "As pool-size=1..64, heap-size=2000..16000:500 or heap=first-fit,tlsf; once or "
                            "twice [pool-size=1..64]");
        FlagGroup{app}.flag("--fail-each", fails_each,
                            "Fail each allocation in turn, and report the harm that it does");
    }

    int run() {
        Inputs inputs;
        Settings settings = device.settings(inputs);
        application.apply(settings, inputs);
        if (settings.app) settings.app->is_quiet = true;
        return fails_each || !traffic.fail_at.empty() ? run_failures(settings, inputs)
                                                      : run_sweep(settings, inputs);
    }

    int run_failures(Settings& settings, Inputs& inputs) {
        if (!sweeps.empty() || (fails_each && !traffic.fail_at.empty()))
            throw Failure("--sweep, --fail-each and --fail-at do not go together", "Give one of them");
        const Runner runner = traffic.runner(settings, inputs);
        settings.validate();
        output.check(inputs.files);
        FailEachReport report = fail_each(settings, without_outputs(runner), StatusArea().progress());
        prepend(inputs.warnings, report.warnings);
        return output.publish({fail_each_page(report, inputs.rerun),
                               [&] { return to_json(report, inputs.rerun); }, [&] { return to_csv(report); },
                               report.verdict, report.error});
    }

    int run_sweep(Settings& settings, Inputs& inputs) {
        if (sweeps.empty())
            sweeps = {"pool-size=" + std::to_string(settings.rx_ring + 1) + ".." +
                      std::to_string(settings.rx_ring + 64)};
        std::vector<Axis> axes;
        std::ranges::transform(sweeps, std::back_inserter(axes), Axis::parse);
        const Runner runner = traffic.runner(settings, inputs);
        output.check(inputs.files);
        SweepReport report = sweep(axes, settings, without_outputs(runner), StatusArea().progress());
        prepend(inputs.warnings, report.warnings);
        return output.publish({sweep_page(report, inputs.rerun), [&] { return to_json(report); },
                               [&] { return to_csv(report); }, report.verdict, report.error});
    }

    TrafficFlags traffic;
    AppFlags application;
    DeviceFlags device;
    OutputFlags output;
    std::vector<std::string> sweeps;
    bool fails_each = false;
};

}  // namespace

Command exhaust_command(CLI::App& app) { return declare<ExhaustCommand>(app); }

}  // namespace pbufkit::app
