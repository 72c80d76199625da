#include "lwip_flags.hpp"

#include "inspect/firmware_options.hpp"
#include "options/preprocessor.hpp"
#include "rig/settings.hpp"

namespace pbufkit::app {

LwipFlags::LwipFlags(CLI::App& app, bool takes_elf) {
    const FlagGroup group{app, "lwipopts.h"};
    group.text("--lwipopts", "FILE", header.path,
               "Take the settings from it, with --policy greedy; other flags override it");
    group.list("-I,--include", "FOLDER", header.include_folders, "Where its headers are");
    group.list("-D,--define", "NAME[=VALUE]", header.definitions, "A macro that your build defines");
    group.list("-U,--undefine", "NAME", header.undefined, "A macro that it does not define");
    group.text("--compile-commands", "FILE", compile_commands,
               "Take -I and -D from your build's compile_commands.json");
    if (takes_elf)
        group.text("--elf", "FILE", elf, "Take the options from the firmware, as far as it has them");
}

lwip::OptionsFile LwipFlags::options_file() const {
    lwip::OptionsFile file = header;
    if (!compile_commands.empty()) lwip::add_compile_commands(compile_commands, file);
    return file;
}

lwip::Options LwipFlags::read(const Flags& overrides) const {
    std::optional<lwip::Options> options;
    if (names_header()) options = lwip::read_options(options_file());
    if (!elf.empty()) options = inspect::options_in(inspect::read_firmware(elf), options);
    for (const auto& [option, flag] : lwip::option_flags) {
        const auto given = overrides.find(std::string(flag));
        if (given != overrides.end())
            options->set(option, find_numeric_setting(flag)->parse(given->second), "--" + given->first);
    }
    return options.value();
}

std::vector<std::string> LwipFlags::files_behind(const lwip::Options& options) const {
    std::vector<std::string> files = options.included_files;
    files.push_back(options.source);
    if (!compile_commands.empty()) files.push_back(compile_commands);
    return files;
}

std::string LwipFlags::preprocessor_flags() const {
    std::string flags;
    for (const std::string& folder : header.include_folders) flags += " -I " + shell_quote(folder);
    for (const std::string& macro : header.definitions) flags += " -D " + shell_quote(macro);
    for (const std::string& macro : header.undefined) flags += " -U " + shell_quote(macro);
    if (!compile_commands.empty()) flags += " --compile-commands " + shell_quote(compile_commands);
    if (!elf.empty()) flags += " --elf " + shell_quote(elf);
    return flags;
}

}  // namespace pbufkit::app
