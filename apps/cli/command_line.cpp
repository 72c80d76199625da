// The only file that includes CLI11, which is slow to compile.
#include <CLI/CLI.hpp>

#include "cli/commands.hpp"
#include "lwip/options/options.hpp"

namespace pbufkit::app {
namespace {

/// Gives what is wrong with it, if anything.
std::string check_file_name(const std::string& name) {
    if (name.empty()) return "the file's name is empty";
    if (name.starts_with("--"))
        return "a file's name is missing before " + name + " (for a file of that name, write ./" + name + ")";
    return {};
}

/// Adds flags to one group of a command's help.
class Group {
public:
    Group(CLI::App& command, std::string title) : command_(command), title_(std::move(title)) {}

    void text(const std::string& flag, const std::string& type, std::string& value, const std::string& help) {
        finish(command_.add_option(flag, value, help), type)->take_last();
    }
    void list(const std::string& flag, const std::string& type, std::vector<std::string>& values,
              const std::string& help) {
        finish(command_.add_option(flag, values, help), type)->allow_extra_args(false);
    }
    void entry(const std::string& name, const std::string& type, Flags& flags, const std::string& help) {
        const auto store = [&flags, name](const std::string& value) { flags[name] = value; };
        finish(command_.add_option_function<std::string>("--" + name, store, help), type)->take_last();
    }
    void flag(const std::string& flag, bool& value, const std::string& help) {
        command_.add_flag(flag, value, help)->group(title_);
    }

    void settings(SettingGroup group, const Settings& defaults, Flags& flags) {
        constexpr std::array<const char*, 4> types{"N", "SIZE", "TIME", "RATE"};
        for (const NumericSetting& setting : numeric_settings()) {
            if (setting.group != group) continue;
            const std::uint64_t value = defaults.*setting.member;
            const std::string usual =
                value == Settings::automatic ? "" : " [" + format(value, setting.unit) + "]";
            entry(std::string(setting.name), types[static_cast<std::size_t>(setting.unit)], flags,
                  std::string(setting.help) + usual);
        }
    }

private:
    CLI::Option* finish(CLI::Option* option, const std::string& type) {
        if (type == "FILE") option->check(check_file_name);
        return option->type_name(type)->group(title_);
    }

    CLI::App& command_;
    std::string title_;
};

void add_lwipopts(CLI::App& command, DeviceOptions& options) {
    Group group(command, "lwipopts.h");
    group.text("--lwipopts", "FILE", options.lwipopts,
               "Take the settings from it, with --policy greedy; other flags override it");
    group.list("-I,--include", "FOLDER", options.include_folders, "Where its headers are");
    group.list("-D,--define", "NAME[=VALUE]", options.definitions, "A macro that your build defines");
    group.list("-U,--undefine", "NAME", options.undefined, "A macro that it does not define");
    group.text("--compile-commands", "FILE", options.compile_commands,
               "Take -I and -D from your build's compile_commands.json");
}

void add_elf(CLI::App& command, DeviceOptions& options) {
    Group(command, "lwipopts.h")
        .text("--elf", "FILE", options.elf, "Take the options from the firmware, as far as it has them");
}

void add_heap(CLI::App& command, DeviceOptions& options) {
    Group memory(command, "Memory");
    memory.entry("heap", "KIND", options.settings, "first-fit, tlsf, size-class or libc [first-fit]");
    memory.settings(SettingGroup::heap, {}, options.settings);
    memory.entry("size-classes", "LIST", options.settings,
                 "For --heap size-class, as 20x128,6x1600 [shared out from --heap-size]");
}

void add_device(CLI::App& command, DeviceOptions& options, const Settings& defaults) {
    add_heap(command, options);
    Group memory(command, "Memory");
    memory.settings(SettingGroup::memory, defaults, options.settings);
    memory.entry("policy", "NAME", options.settings, "fair, or greedy as in lwIP [fair]");
    Group(command, "TCP").settings(SettingGroup::tcp, defaults, options.settings);
    Group(command, "TCP")
        .entry("sack", "on|off", options.settings, "Selective acknowledgments and tail-loss probes [on]");
    Group(command, "Limits").settings(SettingGroup::limits, defaults, options.settings);
    Group(command, "Device").settings(SettingGroup::device, defaults, options.settings);
    Group address(command, "Address");
    address.entry("ip", "ADDR[/PREFIX]", options.settings,
                  "The device's [found in a capture, else 192.0.2.2/24]");
    address.entry("ip6", "ADDR[/PREFIX]", options.settings,
                  "The device's [found in a capture, else 2001:db8::2/64]");
    address.entry("ipv6", "on|off", options.settings,
                  "When off, IPv6 frames are dropped [on; with --lwipopts, LWIP_IPV6]");
    command
        .add_flag_callback(
            "--no-ipv6", [&options] { options.settings["ipv6"] = "off"; }, "The same as --ipv6 off")
        ->group("Address");
    address.entry("mac", "ADDR", options.settings,
                  "The device's [found in a capture, else 02:00:00:00:00:02]");
    address.entry("vlan", "N|any", options.settings, "The device's; 0 is untagged [0; any in a capture]");
    address.entry("port", "N|any", options.settings, "Where UDP and TCP echo listen [7]");
    add_lwipopts(command, options);
}

void add_output(CLI::App& command, OutputOptions& options, const std::string& when_it_fails) {
    Group group(command, "Output");
    group.text("--json", "FILE", options.json, "Write the report as JSON; - prints it in place of the text");
    group.text("--csv", "FILE", options.csv, "Write the timeline or table as CSV");
    group.text("--html", "FILE", options.html, "Write the report as one page");
    group.flag("--fail-on-drop", options.fail_on_drop, "Exit with status 1 if " + when_it_fails);
}

void add_capture(CLI::App& command, TrafficOptions& options) {
    command
        .add_option("CAPTURE", options.capture, "pcap or pcapng, perhaps compressed; - reads standard input")
        ->type_name("");
    Group group(command, "Capture");
    group.entry("filter", "BPF", options.capture_flags,
                "Use only the frames that this tcpdump expression matches");
    group.entry("speed", "X", options.capture_flags, "Divide the capture's times by this [1]");
    group.entry("loop", "N", options.capture_flags, "Play it this many times [1]");
    group.flag("--promiscuous", options.promiscuous, "Receive unicast frames for other stations too");
    group.flag("--strict-checksums", options.strict_checksums,
               "Drop frames whose checksums an offload left unfinished");
}

void add_traffic(CLI::App& command, TrafficOptions& options) {
    add_capture(command, options);
    Group group(command, "Scenario, in place of a capture");
    Flags& flags = options.scenario_flags;
    group.entry("scenario", "NAME", flags,
                "udp-burst, fragments, tcp-bulk, tcp-chatty, slow-reader, short-connections or mixed");
    group.entry("clients", "N", flags, "How many [4; slow-reader 1; mixed 6]");
    group.entry("family", "4|6|both", flags,
                "The IP version of the clients [4; with --ip6, 6; with --ip too, both]");
    group.entry("loss", "CHANCE", flags, "Of each frame, as 0.05 or 5% [0]");
    group.entry("duplicate", "CHANCE", flags, "Of each frame [0]");
    group.entry("reorder", "CHANCE", flags, "Of each frame [0]");
    group.entry("delay", "TIME", flags, "Of the wire, one way [500us]");
    group.entry("seed", "N", flags, "Of the wire's faults [1]");
    group.entry("duration", "TIME", flags, "Give up after this much virtual time [60s]");
}

void add_options(CLI::App& command, EchoOptions& options) {
    command
        .add_option("COMMAND", options.command,
                    "After --: run it and the server in a private network, until it ends")
        ->type_name("");
    Group group(command, "Interface");
    group.text("--tap", "NAME", options.tap, "The TAP device to create or attach to [pbuf0]");
    group.text("--host-ip", "ADDR/PREFIX", options.host_ip,
               "The kernel's end of it [192.0.2.1/24 on a device it creates]");
    group.text("--host-ip6", "ADDR/PREFIX", options.host_ip6,
               "Its IPv6 address [2001:db8::1/64 on a device it creates]");
    group.text("--interface", "NAME", options.interface,
               "Use this Ethernet interface through libpcap, in place of TAP");
    group.text("--duration", "TIME", options.duration, "Stop after this long [until Ctrl-C]");
    group.text("--record", "FILE", options.record, "Save the frames of both directions as pcap");
    group.flag("--strict-checksums", options.strict_checksums,
               "Drop frames whose checksums an offload left unfinished");
    add_device(command, options.device, Settings::live());
    add_output(command, options.output, "memory ran out, and 2 if the run cannot tell");
}

void add_options(CLI::App& command, ReplayOptions& options) {
    add_traffic(command, options.traffic);
    add_device(command, options.device, {});
    add_output(command, options.output, "memory ran out, and 2 if the run cannot tell");
    Group group(command, "Output");
    group.text("--out", "FILE", options.out, "Save the replies as pcap");
    group.text("--annotate", "FILE", options.annotate,
               "Save the capture as pcapng, with a comment on each frame");
}

void add_options(CLI::App& command, ExhaustOptions& options) {
    Group(command, "Options")
        .list("--sweep", "FLAG=VALUES", options.sweeps,
              "As pool-size=1..64, heap-size=2000..16000:500 or heap=first-fit,tlsf; once or twice "
              "[pool-size=1..64]");
    add_traffic(command, options.traffic);
    add_device(command, options.device, {});
    add_output(command, options.output, "no setting is lossless, and 2 if the runs cannot tell");
}

void add_options(CLI::App& command, HeapOptions& options) {
    command
        .add_option("SCRIPT", options.script,
                    "malloc ID SIZE, calloc ID SIZE, trim ID SIZE or free ID, one a line")
        ->type_name("")
        ->required();
    add_heap(command, options.device);
    add_lwipopts(command, options.device);
    add_output(command, options.output, "an allocation failed");
}

void add_options(CLI::App& command, OptionsOptions& options) {
    command.add_option("LWIPOPTS", options.device.lwipopts, "The lwipopts.h to read")->type_name("");
    add_lwipopts(command, options.device);
    add_elf(command, options.device);
    add_output(command, options.output, "a compile-time rule is broken");
}

void add_options(CLI::App& command, SizeOptions& options) {
    Group group(command, "Options");
    group.text("--writes", "KIND", options.writes,
               "copy or no-copy: how the application calls tcp_write [either]");
    group.text("--rx-buffers", "N", options.rx_buffers,
               "The driver receives into a pool of N buffers of its own");
    group.text("--tx-ring", "N", options.tx_ring,
               "The driver keeps up to N sent frames until it reclaims them");
    group.text("--connections", "N", options.connections,
               "Allow for this many at once [as many as the capture had]");
    group.text("--stats", "FILE", options.statistics,
               "The device's own statistics from the same run, as inspect reads them");
    add_capture(command, options.traffic);
    Flags& given = options.device.settings;
    for (const char* flag : {"service-time", "link-rate", "rx-ring", "mtu"})
        Group(command, "Device").entry(flag, "N", given, std::string(find_numeric_setting(flag)->help));
    for (const char* flag : {"ip", "ip6", "mac"})
        Group(command, "Address").entry(flag, "ADDR", given, "The device's [found in the capture]");
    for (const auto& [option, flag] : lwip::option_flags)
        Group(command, "lwipopts.h")
            .entry(std::string(flag), "N", given, "In place of its " + std::string(option));
    add_lwipopts(command, options.device);
    add_elf(command, options.device);
    add_output(command, options.output,
               "the configuration is too small or suspect, and 2 if the capture cannot tell");
}

void add_options(CLI::App& command, InspectOptions& options) {
    command
        .add_option("FILE", options.input,
                    "A console's text (- reads standard input), or the firmware's ELF file")
        ->type_name("")
        ->required();
    Group group(command, "The device's memory, with an ELF file");
    group.list("--ram", "FILE@ADDRESS", options.dumps,
               "A dump of RAM, and where it starts; once for each region");
    group.text("--sp", "ADDRESS", options.stack_pointer, "The stack pointer at the time of the dump");
    group.text("--core", "FILE", options.core, "A core file, as from GDB's gcore");
    group.text("--gdb", "HOST:PORT", options.gdb_server, "Read it from a GDB server, such as OpenOCD's");
    add_lwipopts(command, options.device);
    add_output(command, options.output,
               "memory ran out, leaks or is corrupt, and 2 if the evidence cannot tell");
}

template <class Options>
void add_command(CLI::App& app, int& result, const std::string& name, const std::string& description) {
    const auto options = std::make_shared<Options>();
    CLI::App& command = *app.add_subcommand(name, description);
    add_options(command, *options);
    command.callback([options, &result] { result = run(*options); });
}

}  // namespace

int run_command_line(int count, const char* const* arguments) {
    CLI::App app("pbufkit shows what network traffic does to lwIP-style buffers, and why they run out.",
                 "pbufkit");
    app.set_version_flag("--version", "pbufkit " PBUFKIT_VERSION);
    app.require_subcommand(0, 1);
    app.footer("Run 'pbufkit COMMAND --help' for a command's flags.");
    app.get_formatter()->column_width(32);
    int result = status::done;
    add_command<EchoOptions>(app, result, "echo",
                             "Serve ping, UDP echo and TCP echo on a TAP device, then report");
    add_command<ReplayOptions>(app, result, "replay",
                               "Feed a capture or a scenario to the stack on a virtual clock");
    add_command<ExhaustOptions>(app, result, "exhaust", "Repeat a run over a range of one or two settings");
    add_command<HeapOptions>(app, result, "heap", "Run a script of allocations and draw the heap");
    add_command<OptionsOptions>(app, result, "options",
                                "Show an lwipopts.h's effective values and the rules it breaks");
    add_command<SizeOptions>(app, result, "size",
                             "Say what lwIP held during a capture, and what to configure");
    add_command<InspectOptions>(
        app, result, "inspect",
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
