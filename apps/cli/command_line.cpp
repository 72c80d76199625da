// The only file that includes CLI11, which is slow to compile.
#include "command_line.hpp"

#include <CLI/CLI.hpp>

#include "support/failure.hpp"

namespace pbufkit::app {
namespace {

/// Gives what is wrong with it, if anything.
std::string check_file_name(const std::string& name) {
    if (name.empty()) return "the file's name is empty";
    if (name.starts_with("--"))
        return "a file's name is missing before " + name + " (for a file of that name, write ./" + name + ")";
    return {};
}

CLI::Option* finish(CLI::Option* option, const std::string& type, const std::string& title) {
    if (type == "FILE") option->check(check_file_name);
    return option->type_name(type)->group(title);
}

}  // namespace

void FlagGroup::text(const std::string& flag, const std::string& type, std::string& value,
                     const std::string& help) const {
    CLI::Option* option = finish(command.add_option(flag, value, help), type, title);
    if (!option->get_positional()) option->take_last();
}

void FlagGroup::required(const std::string& name, std::string& value, const std::string& help) const {
    finish(command.add_option(name, value, help), "", title)->required();
}

void FlagGroup::list(const std::string& flag, const std::string& type, std::vector<std::string>& values,
                     const std::string& help) const {
    CLI::Option* option = finish(command.add_option(flag, values, help), type, title);
    option->allow_extra_args(option->get_positional());
}

void FlagGroup::entry(const std::string& name, const std::string& type, Flags& flags,
                      const std::string& help) const {
    const auto store = [&flags, name](const std::string& value) { flags[name] = value; };
    finish(command.add_option_function<std::string>("--" + name, store, help), type, title)->take_last();
}

void FlagGroup::flag(const std::string& flag, bool& value, const std::string& help) const {
    command.add_flag(flag, value, help)->group(title);
}

int run_command_line(int count, const char* const* arguments) {
    CLI::App app("pbufkit shows what network traffic does to lwIP-style buffers, and why they run out.",
                 "pbufkit");
    app.set_version_flag("--version", "pbufkit " PBUFKIT_VERSION);
    app.require_subcommand(0, 1);
    app.footer("Run 'pbufkit COMMAND --help' for a command's flags.");
    app.get_formatter()->column_width(32);
    int result = status::done;
    const auto add = [&](const char* name, Command (*declare)(CLI::App&), const char* description) {
        CLI::App& command = *app.add_subcommand(name, description);
        // Declaring every command's flags would take longer than a short run.
        command.preparse_callback([&command, declare, &result](std::size_t /*arguments_left*/) {
            command.callback([run = declare(command), &result] { result = run(); });
        });
    };
    add("echo", echo_command, "Serve ping, UDP echo and TCP echo on a TAP device, then report");
    add("serve", serve_command, "The same for an application of your own");
    add("replay", replay_command, "Feed a capture or a scenario to the stack on a virtual clock");
    add("exhaust", exhaust_command, "Repeat a run over a range of one or two settings");
    add("heap", heap_command, "Run a script of allocations and draw the heap");
    add("options", options_command, "Show an lwipopts.h's effective values and the rules it breaks");
    add("size", size_command, "Say what lwIP held during a capture, and what to configure");
    add("inspect", inspect_command,
        "Say what ran out on a real device, and who holds it, from its console or its RAM");
    try {
        app.parse(count, arguments);
    } catch (const CLI::ParseError& error) {
        if (error.get_exit_code() == 0) return app.exit(error);
        const std::string command =
            app.get_subcommands().empty() ? "" : app.get_subcommands()[0]->get_name() + " ";
        throw Failure(error.what(), "See 'pbufkit " + command + "--help'");
    }
    if (app.get_subcommands().empty()) throw Failure("no command was given", "See 'pbufkit --help'");
    return result;
}

}  // namespace pbufkit::app
