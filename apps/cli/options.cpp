#include "cli/publish.hpp"
#include "inspect/firmware_options.hpp"
#include "lwip/options/rules.hpp"
#include "report/data.hpp"

namespace pbufkit::app {

int run(const OptionsOptions& options) {
    if (!options.device.names_lwip())
        throw Failure("no file was given", "Name your lwipopts.h, or give --elf FILE");
    lwip::Options file = read_lwip_options(options.device);
    for (lwip::Option& option : file.all) {
        if (option.origin == inspect::not_in_firmware) option.value.reset();
    }
    check_outputs(options.output, {}, files_behind(file, options.device));

    std::vector<lwip::Problem> problems = lwip::check_rules(file);
    problems.insert(problems.begin(), file.doubts.begin(), file.doubts.end());
    const std::string header = options.device.elf.empty() ? file.source : options.device.lwipopts;
    return publish(options.output, {options_page(file, problems,
                                                 {.input = header.empty() ? "" : shell_quote(header),
                                                  .preprocessor_flags = preprocessor_flags(options.device)}),
                                    [&] { return to_json(file, problems); }, [&] { return to_csv(file); },
                                    lwip::verdict_on(problems)});
}

}  // namespace pbufkit::app
