// Each command's options, as they were typed, and its entry point. These return the exit status.
#pragma once

#include <map>
#include <string>
#include <vector>

namespace pbufkit::app {

namespace status {
inline constexpr int done = 0;
inline constexpr int memory_ran_out = 1;
inline constexpr int failed = 2;
}  // namespace status

/// Only those that were given, by name without dashes.
using Flags = std::map<std::string, std::string>;

struct DeviceOptions {
    Flags settings;
    std::string lwipopts;
    std::vector<std::string> include_folders;
    std::vector<std::string> definitions;
    std::vector<std::string> undefined;
    std::string compile_commands;
    std::string elf;

    [[nodiscard]] bool names_header() const { return !lwipopts.empty() || !compile_commands.empty(); }
    [[nodiscard]] bool names_lwip() const { return names_header() || !elf.empty(); }
};

struct OutputOptions {
    std::string json;
    std::string csv;
    std::string html;
    bool fail_on_drop = false;
};

/// A capture or a scenario.
struct TrafficOptions {
    std::string capture;
    Flags capture_flags;
    bool promiscuous = false;
    bool strict_checksums = false;
    Flags scenario_flags;
};

struct EchoOptions {
    DeviceOptions device;
    OutputOptions output;
    std::string tap = "pbuf0";
    std::string host_ip;
    std::string host_ip6;
    std::string interface;
    std::string duration;
    std::string record;
    bool strict_checksums = false;
    std::vector<std::string> command;
};

struct ReplayOptions {
    DeviceOptions device;
    OutputOptions output;
    TrafficOptions traffic;
    std::string out;
    std::string annotate;
};

struct ExhaustOptions {
    DeviceOptions device;
    OutputOptions output;
    TrafficOptions traffic;
    std::vector<std::string> sweeps;
};

struct HeapOptions {
    DeviceOptions device;
    OutputOptions output;
    std::string script;
};

struct OptionsOptions {
    DeviceOptions device;
    OutputOptions output;
};

struct SizeOptions {
    DeviceOptions device;
    OutputOptions output;
    TrafficOptions traffic;
    std::string writes = "either";
    std::string rx_buffers = "0";
    std::string tx_ring = "0";
    std::string connections = "0";
    std::string statistics;
};

struct InspectOptions {
    DeviceOptions device;
    OutputOptions output;
    std::string input;  ///< A console's text, or a firmware.
    std::vector<std::string> dumps;
    std::string stack_pointer;
    std::string core;
    std::string gdb_server;
};

int run(const EchoOptions& options);
int run(const ReplayOptions& options);
int run(const ExhaustOptions& options);
int run(const HeapOptions& options);
int run(const OptionsOptions& options);
int run(const SizeOptions& options);
int run(const InspectOptions& options);

/// Parses the arguments and runs the command that they name.
int run_command_line(int count, const char* const* arguments);

}  // namespace pbufkit::app
