#include "cli/publish.hpp"
#include "report/data.hpp"
#include "support/text.hpp"

namespace pbufkit::app {

int run(const HeapOptions& options) {
    Setup setup = make_setup(options.device);
    setup.settings.validate();
    setup.input_files.push_back(options.script);
    check_outputs(options.output, {}, setup.input_files);
    HeapReport report =
        run_heap_script(options.script, read_text_file(options.script, max_script_bytes), setup.settings);
    prepend(setup.warnings, report.warnings);
    return publish(options.output, {heap_page(report), [&] { return to_json(report); },
                                    [&] { return to_csv(report); }, verdict_on(report), report.error});
}

}  // namespace pbufkit::app
