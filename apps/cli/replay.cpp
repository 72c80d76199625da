#include "app_flags.hpp"
#include "render/terminal.hpp"
#include "traffic_flags.hpp"

namespace pbufkit::app {
namespace {

struct ReplayCommand {
    explicit ReplayCommand(CLI::App& app)
        : traffic(app),
          application(app, AppFlags::Use::one_run),
          device(app, DeviceFlags::Scope::all),
          output(app, "memory ran out, and 2 if the run cannot tell") {
        const FlagGroup group{app, "Output"};
        group.text("--out", "FILE", out, "Save the replies as pcap");
        group.text("--record", "FILE", record, "Save the frames of both directions as pcap");
        group.text("--annotate", "FILE", annotate,
                   "Save the capture as pcapng, with a comment on each frame");
    }

    int run() {
        Inputs inputs;
        Settings settings = device.settings(inputs);
        application.apply(settings, inputs);
        settings.validate();
        const Runner runner = traffic.runner(settings, inputs);
        if (!annotate.empty() && traffic.capture.path.empty())
            throw Failure("--annotate needs a capture to comment on", "With a scenario, use --out or --html");
        output.check(inputs.files, {out, annotate, record});
        Report report = runner(settings, {out, annotate, record, output.keeps(), StatusArea().progress()});
        return publish_run(output, std::move(report), inputs);
    }

    TrafficFlags traffic;
    AppFlags application;
    DeviceFlags device;
    OutputFlags output;
    std::string out;
    std::string annotate;
    std::string record;
};

}  // namespace

Command replay_command(CLI::App& app) { return declare<ReplayCommand>(app); }

}  // namespace pbufkit::app
