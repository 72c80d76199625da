#include "app_flags.hpp"

#include <filesystem>

#include "support/text.hpp"

namespace pbufkit::app {

AppFlags::AppFlags(CLI::App& app, bool takes_debugger) {
    const FlagGroup group{app, "Your own application"};
    group.entry("app", "PROGRAM", given_, "The board is this program, which links pbufkit-board");
    group.list("--app-arg", "WORD", arguments_, "An argument for it; once for each");
    group.entry("app-timeout", "TIME", given_, "It has hung after this much real time without progress [5s]");
    if (takes_debugger) group.entry("debugger", "COMMAND", given_, "Run it under this, as 'gdb --args'");
}

std::optional<Program> AppFlags::program(Inputs& inputs) const {
    if (given_.empty() && arguments_.empty()) return std::nullopt;
    const auto app = given_.find("app");
    if (app == given_.end() || app->second.empty())
        throw Failure("no application is named", "Add --app PROGRAM");
    // Unlike a shell it looks in the current folder first, where one has just been built.
    std::error_code is_not_there;
    const std::filesystem::path path = app->second;
    const bool is_here = !path.has_parent_path() && is_regular_file(path, is_not_there);
    Program program{{is_here ? "./" + app->second : app->second}};
    for (const std::string& word : arguments_) {
        program.command.push_back(word);
        inputs.rerun.app_arguments += " --app-arg " + shell_quote(word);
    }
    for (const auto& [name, text] : given_) {
        if (name == "app-timeout")
            program.timeout =
                as_time(parse("--app-timeout", text, Unit::time, count_of(std::chrono::milliseconds{100}),
                              count_of(std::chrono::hours{24})));
        if (name == "debugger") {
            for (const std::string_view word : split(text, " ")) program.debugger.emplace_back(word);
        } else {
            inputs.rerun.settings[name] = text;
        }
    }
    inputs.files.push_back(app->second);
    return program;
}

}  // namespace pbufkit::app
