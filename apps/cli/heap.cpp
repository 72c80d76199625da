#include "device_flags.hpp"
#include "rig/heap_script.hpp"
#include "support/text.hpp"

namespace pbufkit::app {
namespace {

struct HeapCommand {
    explicit HeapCommand(CLI::App& app)
        : device(app, DeviceFlags::Scope::heap), output(app, "an allocation failed") {
        FlagGroup{app}.required("SCRIPT", script,
                                "malloc ID SIZE, calloc ID SIZE, trim ID SIZE or free ID, one a line");
    }

    int run() {
        Inputs inputs;
        const Settings settings = device.settings(inputs);
        settings.validate();
        inputs.files.push_back(script);
        output.check(inputs.files);
        HeapReport report = run_heap_script(script, read_text_file(script, max_script_bytes), settings);
        prepend(inputs.warnings, report.warnings);
        return output.publish({heap_page(report), [&] { return to_json(report); },
                               [&] { return to_csv(report); }, verdict_on(report), report.error});
    }

    DeviceFlags device;
    OutputFlags output;
    std::string script;
};

}  // namespace

Command heap_command(CLI::App& app) { return declare<HeapCommand>(app); }

}  // namespace pbufkit::app
