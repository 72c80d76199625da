// `echo` and `serve`, which differ only in the board.
#include <fmt/format.h>
#include <net/if.h>

#include <csignal>

#include "app_flags.hpp"
#include "pbufkit/netif/host_network.hpp"
#include "render/terminal.hpp"
#include "rig/live_server.hpp"
#include "rig/live_view.hpp"
#include "support/child_process.hpp"
#include "support/interrupt.hpp"

namespace pbufkit::app {
namespace {

constexpr std::string_view usual_tap = "pbuf0";

struct EchoCommand {
    explicit EchoCommand(CLI::App& app)
        : device(app, DeviceFlags::Scope::all, Settings::live()),
          output(app, "memory ran out, and 2 if the run cannot tell") {
        FlagGroup{app}.list("COMMAND", "", command,
                            "After --: run it and the server in a private network, until it ends");
        const FlagGroup group{app, "Interface"};
        group.text("--tap", "NAME", tap, "The TAP device to create or attach to [pbuf0]");
        group.text("--host-ip", "ADDR/PREFIX", host_ip,
                   "The kernel's end of it [192.0.2.1/24 on a device it creates]");
        group.text("--host-ip6", "ADDR/PREFIX", host_ip6,
                   "Its IPv6 address [2001:db8::1/64 on a device it creates]");
        group.text("--interface", "NAME", interface,
                   "Use this Ethernet interface through libpcap, in place of TAP");
        group.text("--duration", "TIME", duration, "Stop after this long [until Ctrl-C]");
        group.text("--record", "FILE", record, "Save the frames of both directions as pcap");
        group.flag("--strict-checksums", strict_checksums,
                   "Drop frames whose checksums an offload left unfinished");
    }

    int run();

    std::optional<AppFlags> application;  ///< Of `serve`.
    DeviceFlags device;
    OutputFlags output;
    std::string tap{usual_tap};
    std::string host_ip;
    std::string host_ip6;
    std::string interface;
    std::string duration;
    std::string record;
    bool strict_checksums = false;
    std::vector<std::string> command;
};

struct ServeCommand : EchoCommand {
    explicit ServeCommand(CLI::App& app) : EchoCommand(app) {
        application.emplace(app, AppFlags::Use::one_run);
    }
};

/// By default the kernel's end is the first address of the device's subnet that is not the device's.
Subnet host_subnet(const EchoCommand& options, const Settings& settings) {
    const Ipv4Address device = settings.station().address;
    Subnet host = settings.ip.value_or(Subnet{});
    host.address.value = (device.value & detail::u32(~std::uint64_t{0} << (32U - host.prefix))) + 1;
    if (host.address == device) ++host.address.value;
    if (!options.host_ip.empty()) host = parse_subnet("--host-ip", options.host_ip);
    if (host.address == device) {
        throw Failure("--host-ip is the device's own address", "Give the kernel's end another one");
    }
    return host;
}

Subnet6 host_subnet6(const EchoCommand& options, const Settings& settings) {
    const Subnet6& device = settings.ip6.front();
    Subnet6 host = device;
    host.address.octets.back() = device.address.octets.back() == 1 ? 2 : 1;
    if (!options.host_ip6.empty()) host = parse_subnet6("--host-ip6", options.host_ip6);
    if (host.address == device.address)
        throw Failure("--host-ip6 is the device's own address", "Give the kernel's end another one");
    return host;
}

std::unique_ptr<netif::Interface> open_tap(const EchoCommand& options, const Settings& settings,
                                           std::vector<std::string>& warnings) {
    const Subnet host = host_subnet(options, settings);
    const Subnet6 host6 = host_subnet6(options, settings);
    const bool insists = !options.host_ip6.empty();
    if (insists && !settings.has_ipv6())
        throw Failure("--host-ip6 is given, but IPv6 is off",
                      "Leave out --no-ipv6, and give an --mtu of 1280 or more");
    if (!options.command.empty()) netif::enter_private_network();
    const bool is_new = if_nametoindex(options.tap.c_str()) == 0;
    auto tap = netif::open_tap({options.tap, settings.mtu, host.address, host.prefix,
                                !options.host_ip.empty(), settings.has_ipv6()});
    try {
        if (settings.has_ipv6() && (is_new || insists))
            netif::add_ipv6_address(tap->name(), {host6.address, host6.prefix});
    } catch (const Failure& failure) {
        if (insists) throw;
        warnings.push_back(std::string("Only IPv4 is set up: ") + failure.what());
    }
    return tap;
}

std::unique_ptr<netif::Interface> open_port(const EchoCommand& options, const Settings& settings,
                                            std::vector<std::string>& warnings) {
    if (options.interface.empty()) return open_tap(options, settings, warnings);
    if (!options.command.empty()) {
        throw Failure("a command runs in a private network, where " + options.interface + " is not",
                      "Leave out --interface, or the command");
    }
    return netif::open_interface(options.interface);
}

std::string tail_of(const EchoCommand& options) {
    std::string tail = options.interface.empty() ? "" : " --interface " + shell_quote(options.interface);
    if (options.tap != usual_tap) tail += " --tap " + shell_quote(options.tap);
    if (!options.host_ip.empty()) tail += " --host-ip " + shell_quote(options.host_ip);
    if (!options.host_ip6.empty()) tail += " --host-ip6 " + shell_quote(options.host_ip6);
    if (!options.command.empty()) tail += " --";
    for (const std::string& word : options.command) tail += " " + shell_quote(word);
    return tail;
}

class LiveSession {
public:
    LiveSession(const EchoCommand& options, const Settings& settings)
        : options_(options), settings_(settings) {
        for (const int number : {SIGINT, SIGTERM, SIGHUP}) loop_.on_signal(number, [this] { loop_.stop(); });
        loop_.on_signal(SIGCHLD, [this] {
            if (child_ && child_->has_ended()) loop_.stop();
        });
    }

    Report serve() {
        const LiveOptions live{
            .duration = options_.duration.empty()
                            ? never
                            : parse_time("--duration", options_.duration, std::chrono::hours{24 * 365}),
            .recording = options_.record,
            .keeps = options_.output.keeps(),
            .strict_checksums = options_.strict_checksums,
            .on_tick = [this](Rig& rig, Time now) { draw(rig, now); }};
        std::vector<std::string> warnings;
        const std::unique_ptr<netif::Interface> port = open_port(options_, settings_, warnings);
        LiveServer server(loop_, *port, settings_, live);
        start_client(port->name());
        Report report = server.run();
        prepend(warnings, report.warnings);
        status_.show("");
        if (child_ && child_->has_ended()) command_status_ = child_->stop();
        child_.reset();
        if (command_status_ != 0) {
            report.doubts.push_back(
                {fmt::format("{} failed, with status {}", options_.command[0], command_status_),
                 "See what it printed, and run it again until it succeeds"});
        }
        return report;
    }

    /// A command that we ended ourselves has not failed.
    [[nodiscard]] int command_status() const { return command_status_; }

private:
    void start_command() {
        try {
            child_.emplace(
                options_.command,
                ChildProcess::Options{.out = options_.output.prints_data() ? STDERR_FILENO : STDOUT_FILENO});
        } catch (const std::system_error& error) {
            throw Failure("cannot run " + options_.command[0] + ": " + error.code().message(),
                          "Name a program that is installed; for a pipeline, use sh -c '...'");
        }
    }

    void start_client(const std::string& port_name) {
        if (!options_.command.empty()) return start_command();
        const std::string port =
            settings_.port == any_port ? ", any port," : fmt::format(", port {},", *settings_.port);
        fmt::print(stderr, "Serving {} at {}{}{} on {}. Ctrl-C ends it.\n",
                   settings_.app ? printable(settings_.app->command[0]) : "ping, UDP echo and TCP echo",
                   format(settings_.station().address),
                   settings_.has_ipv6() ? " and " + format(settings_.ip6.front().address) : "",
                   settings_.app ? "" : port, printable(port_name));
    }

    void draw(Rig& rig, Time now) {
        if (status_.is_visible() && !child_) status_.show(view_.draw(rig, now));
    }

    const EchoCommand& options_;
    const Settings& settings_;
    netif::RunLoop loop_;
    StatusArea status_;
    LiveView view_;
    std::optional<ChildProcess> child_;
    int command_status_ = 0;
};

/// Gives the report, and the status of the user's command.
std::pair<Report, int> serve(const EchoCommand& options, const Settings& settings) {
    std::pair<Report, int> result;
    {
        LiveSession command(options, settings);
        result = {command.serve(), command.command_status()};
    }
    catch_interrupts();  // The run loop has put the default handlers back.
    return result;
}

int EchoCommand::run() {
    Inputs inputs;
    Settings settings = device.settings(inputs);
    if (application) application->apply(settings, inputs);
    if (application && !settings.app)
        throw Failure("serve needs an application",
                      "Add --app PROGRAM, or use echo for the built-in services");
    settings.validate();
    output.check(inputs.files, {.recording = record});
    if (!record.empty()) {
        inputs.rerun.input = shell_quote(record);
        inputs.rerun.settings.insert({{"service-time", "0"}, {"link-rate", "0"}});
    }
    inputs.rerun.echo_tail = tail_of(*this);
    auto [report, command_status] = serve(*this, settings);
    // The command's status stands, even where --fail-on-drop would give another.
    output.fail_on_drop &= command_status == 0;
    const int status = publish_run(output, std::move(report), inputs);
    return command_status != 0 ? command_status : status;
}

}  // namespace

Command echo_command(CLI::App& app) { return declare<EchoCommand>(app); }

Command serve_command(CLI::App& app) { return declare<ServeCommand>(app); }

}  // namespace pbufkit::app
