// How a command declares its flags. Each is stored as it was typed, and understood when the command runs.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

namespace CLI {
class App;
}

namespace pbufkit::app {

namespace status {
inline constexpr int done = 0;
inline constexpr int memory_ran_out = 1;
inline constexpr int failed = 2;
}  // namespace status

/// Only those that were given, by name without dashes.
using Flags = std::map<std::string, std::string>;

/// One group in a command's help. A name without dashes is a positional argument.
struct FlagGroup {
    CLI::App& command;
    std::string title = "Options";

    void text(const std::string& flag, const std::string& type, std::string& value,
              const std::string& help) const;
    void required(const std::string& name, std::string& value, const std::string& help) const;
    void list(const std::string& flag, const std::string& type, std::vector<std::string>& values,
              const std::string& help) const;
    void entry(const std::string& name, const std::string& type, Flags& flags, const std::string& help) const;
    void flag(const std::string& flag, bool& value, const std::string& help) const;
};

/// Runs a command once its flags are parsed, and gives the exit status.
using Command = std::function<int()>;

/// `C` declares its flags as it is made.
template <class C>
Command declare(CLI::App& app) {
    return [command = std::make_shared<C>(app)] { return command->run(); };
}

Command echo_command(CLI::App& app);
Command serve_command(CLI::App& app);
Command replay_command(CLI::App& app);
Command exhaust_command(CLI::App& app);
Command heap_command(CLI::App& app);
Command options_command(CLI::App& app);
Command size_command(CLI::App& app);
Command inspect_command(CLI::App& app);

/// Parses the arguments and runs the command that they name.
int run_command_line(int count, const char* const* arguments);

}  // namespace pbufkit::app
