#include "cli/setup.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <charconv>

#include "inspect/firmware_options.hpp"
#include "lwip/options/compile_commands.hpp"

namespace pbufkit::app {
namespace {

lwip::OptionsFile options_file(const DeviceOptions& options) {
    lwip::OptionsFile file{options.lwipopts, options.include_folders, options.definitions, options.undefined};
    if (!options.compile_commands.empty()) lwip::add_compile_commands(options.compile_commands, file);
    return file;
}

void read_lwipopts(const DeviceOptions& options, Setup& setup) {
    Settings given;
    for (const auto& [flag, value] : options.settings) given.set(flag, value);
    lwip::Options& file = setup.lwip.emplace(read_lwip_options(options));
    for (const auto& [option, flag] : lwip::option_flags) {
        if (options.settings.contains(std::string(flag))) {
            file.set(option, given.*find_numeric_setting(flag)->member, fmt::format("--{}", flag));
        }
    }
    setup.warnings = lwip::apply_options(file, setup.settings);
    setup.input_files = files_behind(file, options);
    if (options.names_header()) setup.rerun.settings["lwipopts"] = options_file(options).path;
    setup.rerun.preprocessor_flags = preprocessor_flags(options);
}

double parse_speed(const std::string& text) {
    double speed = 0;
    const auto [rest, error] = std::from_chars(text.data(), text.data() + text.size(), speed);
    if (error == std::errc{} && *rest == '\0' && speed >= 1e-6 && speed <= 1e9) return speed;
    throw Failure("--speed '" + text + "' is not understood", "Give a factor above 0, such as 0.5 or 10");
}

Family parse_family(const std::string& text) {
    if (text == "4") return Family::ipv4;
    if (text == "6") return Family::ipv6;
    if (lower_case(text) == "both") return Family::both;
    throw Failure("--family '" + text + "' is unknown", "Choose from 4, 6, both");
}

Scenario make_scenario(const Flags& flags, const Settings& settings) {
    Scenario scenario;
    if (!settings.ip6.empty()) scenario.family = settings.ip ? Family::both : Family::ipv6;
    scenario.name = lower_case(flags.at("scenario"));
    if (std::count(scenario_names.begin(), scenario_names.end(), scenario.name) == 0) {
        throw Failure("--scenario '" + scenario.name + "' is unknown",
                      fmt::format("Choose from {}", fmt::join(scenario_names, ", ")));
    }
    for (const auto& [name, text] : flags) {
        const std::string flag = "--" + name;
        if (name == "clients") scenario.clients = parse(flag, text, Unit::count, 1, max_clients);
        if (name == "loss") scenario.wire.loss = parse_chance(flag, text);
        if (name == "duplicate") scenario.wire.duplicate = parse_chance(flag, text);
        if (name == "reorder") scenario.wire.reorder = parse_chance(flag, text);
        if (name == "delay") scenario.wire.delay = parse_time(flag, text, std::chrono::seconds{10});
        if (name == "family") scenario.family = parse_family(text);
        if (name == "seed") scenario.seed = parse(flag, text, Unit::count, 0, std::uint64_t{1} << 53U);
        if (name == "duration") scenario.time_limit = parse_time(flag, text, std::chrono::hours{1});
    }
    return scenario;
}

}  // namespace

lwip::Options read_lwip_options(const DeviceOptions& options) {
    if (options.elf.empty()) return lwip::read_options(options_file(options));
    const inspect::Firmware firmware = inspect::read_firmware(options.elf);
    return inspect::options_in(firmware, options.names_header()
                                             ? std::optional(lwip::read_options(options_file(options)))
                                             : std::nullopt);
}

std::vector<std::string> files_behind(const lwip::Options& file, const DeviceOptions& options) {
    std::vector<std::string> files = file.included_files;
    files.push_back(file.source);
    if (!options.compile_commands.empty()) files.push_back(options.compile_commands);
    return files;
}

std::string preprocessor_flags(const DeviceOptions& options) {
    std::string flags;
    for (const std::string& folder : options.include_folders) flags += " -I " + shell_quote(folder);
    for (const std::string& macro : options.definitions) flags += " -D " + shell_quote(macro);
    for (const std::string& macro : options.undefined) flags += " -U " + shell_quote(macro);
    if (!options.compile_commands.empty())
        flags += " --compile-commands " + shell_quote(options.compile_commands);
    if (!options.elf.empty()) flags += " --elf " + shell_quote(options.elf);
    return flags;
}

Setup make_setup(const DeviceOptions& options, const Settings& defaults) {
    Setup setup;
    setup.settings = defaults;
    setup.rerun.settings = options.settings;
    if (options.names_lwip()) {
        read_lwipopts(options, setup);
    } else if (!options.include_folders.empty() || !options.definitions.empty() ||
               !options.undefined.empty()) {
        throw Failure("-I and -D are for reading an lwipopts.h", "Add --lwipopts FILE");
    }
    if (options.settings.contains("size-classes")) setup.settings.heap = HeapKind::size_class;
    for (const auto& [flag, value] : options.settings) setup.settings.set(flag, value);
    if (options.settings.contains("ip6") && !setup.settings.has_ipv6()) {
        throw Failure("--ip6 is given, but IPv6 is off",
                      "Leave out --no-ipv6, and give an --mtu of 1280 or more");
    }
    if (options.settings.contains("size-classes") && setup.settings.heap != HeapKind::size_class) {
        throw Failure(fmt::format("--size-classes has no bearing on --heap {}", name(setup.settings.heap)),
                      "Give --heap size-class, or leave out one of the two");
    }
    return setup;
}

CaptureInput open_capture(const TrafficOptions& options, const std::optional<Wanted::Lwip>& lwip,
                          Setup& setup) {
    if (options.capture.empty()) throw Failure("no capture was given", "Name a pcap or pcapng file");
    CaptureInput input{{}, FrameFilter(), 1, 1, options.promiscuous, options.strict_checksums};
    for (const auto& [name, text] : options.capture_flags) {
        if (name == "filter") input.filter = FrameFilter(text);
        if (name == "speed") input.speed = parse_speed(text);
        if (name == "loop") input.loops = parse("--loop", text, Unit::count, 1, 1'000'000);
        setup.rerun.settings[name] = text;
    }
    input.file = std::make_shared<netif::CaptureFile>(options.capture);
    setup.input_files.push_back(options.capture);
    const bool looks_like_flag = options.capture.size() > 1 && options.capture.starts_with('-');
    setup.rerun.input = shell_quote((looks_like_flag ? "./" : "") + options.capture) +
                        (options.promiscuous ? " --promiscuous" : "") +
                        (options.strict_checksums ? " --strict-checksums" : "");
    Settings& settings = setup.settings;
    DeviceAddresses device{settings.ip, settings.ip6, settings.mac};
    const Found found = find_device(input, {settings.port, lwip}, device);
    if (found.warning) setup.warnings.push_back(*found.warning);
    setup.candidates = found.candidates;
    settings.ip = device.ip;
    settings.ip6 = device.ip6;
    settings.mac = device.mac;
    return input;
}

Runner make_runner(const TrafficOptions& options, Setup& setup) {
    if (!options.scenario_flags.contains("scenario")) {
        if (!options.scenario_flags.empty()) {
            throw Failure("--" + options.scenario_flags.begin()->first + " is for scenarios",
                          "Add --scenario NAME, or leave it out");
        }
        if (options.capture.empty()) {
            throw Failure("there is no traffic to run", "Name a capture file, or give --scenario NAME");
        }
        return [input = open_capture(options, std::nullopt, setup)](const Settings& settings,
                                                                    const RunOutputs& outputs) {
            return replay(input, settings, outputs);
        };
    }
    if (!options.capture.empty() || !options.capture_flags.empty()) {
        throw Failure("--scenario takes the place of a capture and its flags", "Give one or the other");
    }
    const Scenario scenario = make_scenario(options.scenario_flags, setup.settings);
    setup.rerun.settings.insert(options.scenario_flags.begin(), options.scenario_flags.end());
    setup.rerun.settings.erase("scenario");
    setup.rerun.input = "--scenario " + scenario.name;
    return [scenario](const Settings& settings, const RunOutputs& outputs) {
        return run_scenario(scenario, settings, outputs);
    };
}

}  // namespace pbufkit::app
