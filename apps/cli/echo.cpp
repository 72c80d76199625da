#include <fmt/format.h>
#include <net/if.h>

#include <csignal>

#include "cli/publish.hpp"
#include "live/live_server.hpp"
#include "pbufkit/netif/host_network.hpp"
#include "report/terminal.hpp"
#include "support/child_process.hpp"
#include "support/interrupt.hpp"

namespace pbufkit::app {
namespace {

/// By default the kernel's end is the first address of the device's subnet that is not the device's.
Subnet host_subnet(const EchoOptions& options, const Settings& settings) {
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

Subnet6 host_subnet6(const EchoOptions& options, const Settings& settings) {
    const Subnet6& device = settings.ip6.front();
    Subnet6 host = device;
    host.address.octets.back() = device.address.octets.back() == 1 ? 2 : 1;
    if (!options.host_ip6.empty()) host = parse_subnet6("--host-ip6", options.host_ip6);
    if (host.address == device.address)
        throw Failure("--host-ip6 is the device's own address", "Give the kernel's end another one");
    return host;
}

std::unique_ptr<netif::Interface> open_tap(const EchoOptions& options, const Settings& settings,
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

std::unique_ptr<netif::Interface> open_port(const EchoOptions& options, const Settings& settings,
                                            std::vector<std::string>& warnings) {
    if (options.interface.empty()) return open_tap(options, settings, warnings);
    if (!options.command.empty()) {
        throw Failure("a command runs in a private network, where " + options.interface + " is not",
                      "Leave out --interface, or the command");
    }
    return netif::open_interface(options.interface);
}

std::string tail_of(const EchoOptions& options) {
    std::string tail = options.interface.empty() ? "" : " --interface " + shell_quote(options.interface);
    if (options.tap != EchoOptions{}.tap) tail += " --tap " + shell_quote(options.tap);
    if (!options.host_ip.empty()) tail += " --host-ip " + shell_quote(options.host_ip);
    if (!options.host_ip6.empty()) tail += " --host-ip6 " + shell_quote(options.host_ip6);
    if (!options.command.empty()) tail += " --";
    for (const std::string& word : options.command) tail += " " + shell_quote(word);
    return tail;
}

class EchoCommand {
public:
    EchoCommand(const EchoOptions& options, const Settings& settings)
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
            .keeps = keeps_for(options_.output),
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
        const OutputOptions& output = options_.output;
        const bool prints_data = output.json == "-" || output.csv == "-" || output.html == "-";
        try {
            child_.emplace(options_.command,
                           ChildProcess::Options{.out = prints_data ? STDERR_FILENO : STDOUT_FILENO});
        } catch (const std::system_error& error) {
            throw Failure("cannot run " + options_.command[0] + ": " + error.code().message(),
                          "Name a program that is installed; for a pipeline, use sh -c '...'");
        }
    }

    void start_client(const std::string& port_name) {
        if (!options_.command.empty()) return start_command();
        fmt::print(stderr, "Serving ping, UDP echo and TCP echo at {}{}, {}, on {}. Ctrl-C ends it.\n",
                   format(settings_.station().address),
                   settings_.has_ipv6() ? " and " + format(settings_.ip6.front().address) : "",
                   settings_.port == any_port ? "any port" : fmt::format("port {}", *settings_.port),
                   printable(port_name));
    }

    void draw(Rig& rig, Time now) {
        if (status_.is_visible() && !child_) status_.show(view_.draw(rig, now));
    }

    const EchoOptions& options_;
    const Settings& settings_;
    netif::RunLoop loop_;
    StatusArea status_;
    LiveView view_;
    std::optional<ChildProcess> child_;
    int command_status_ = 0;
};

/// Gives the report, and the status of the user's command.
std::pair<Report, int> serve(const EchoOptions& options, const Settings& settings) {
    std::pair<Report, int> result;
    {
        EchoCommand command(options, settings);
        result = {command.serve(), command.command_status()};
    }
    catch_interrupts();  // The run loop has put the default handlers back.
    return result;
}

}  // namespace

int run(const EchoOptions& options) {
    Setup setup = make_setup(options.device, Settings::live());
    setup.settings.validate();
    check_outputs(options.output, {.recording = options.record}, setup.input_files);
    if (!options.record.empty()) {
        setup.rerun.input = shell_quote(options.record);
        setup.rerun.settings.insert({{"service-time", "0"}, {"link-rate", "0"}});
    }
    setup.rerun.echo_tail = tail_of(options);
    auto [report, command_status] = serve(options, setup.settings);
    // The command's status stands, even where --fail-on-drop would give another.
    OutputOptions output = options.output;
    output.fail_on_drop &= command_status == 0;
    const int status = publish(output, std::move(report), setup);
    return command_status != 0 ? command_status : status;
}

}  // namespace pbufkit::app
