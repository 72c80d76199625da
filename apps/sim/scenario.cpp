#include "sim/scenario.hpp"

#include <fmt/format.h>

#include <deque>

#include "pbufkit/netif/capture_writer.hpp"
#include "sim/clients.hpp"
#include "sim/echo_server.hpp"

namespace pbufkit::app {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t client_window = 11680;
constexpr Time probe_interval = 100ms;
constexpr Time grace = 250ms;  // For the last answers to come back.
constexpr std::size_t final_probes = 20;

std::size_t client_count(const Scenario& scenario) {
    if (scenario.clients != 0) return scenario.clients;
    if (scenario.name == "slow-reader") return 1;
    return scenario.name == "mixed" ? 6 : 4;
}

/// The clients' machine has memory to spare, so every shortage is the server's.
Settings client_settings(const Settings& server, std::size_t clients) {
    Settings settings;
    const std::uint32_t address = server.station().address.value;
    settings.ip = Subnet{{address % 256 == 1 ? address + 1 : (address & ~0xFFU) + 1}};
    settings.mac = server.station().mac;
    settings.mac->octets[5] ^= 3U;
    settings.heap = HeapKind::tlsf;
    settings.heap_size = (clients + 2) * 131072;
    settings.mtu = server.mtu;
    settings.vlan = server.vlan;
    settings.pool_size = (clients + 2) * 48;
    settings.reassembly_datagrams = 64;
    settings.tcp_connections = 2 * clients + 8;
    settings.tcp_segments = 256 * (clients + 1);
    settings.tcp_window = settings.tcp_send_buffer = client_window;
    settings.service_time = 0;
    settings.link_rate = server.link_rate;
    return settings;
}

/// Puts a device's frames on a wire and, if asked, in a file.
struct Transmitter final : DeviceListener {
    Transmitter(const WireFaults& faults, std::uint64_t seed) : wire(faults, seed) {}

    void on_sent(const Packet& frame, Time now) override {
        wire.send(frame, now);
        if (copy) copy->write(now, netif::flatten(frame, flat));
    }

    FaultyWire wire;
    std::optional<netif::CaptureWriter> copy;
    std::vector<std::byte> flat;
};

class ScenarioRun {
public:
    ScenarioRun(const Scenario& scenario, const Settings& settings, const RunOutputs& outputs)
        : scenario_(scenario),
          settings_(settings),
          to_server_(scenario.wire, 2 * scenario.seed),
          to_clients_(scenario.wire, 2 * scenario.seed + 1),
          server_(settings, {.stack = extras(), .keeps_timeline = outputs.keeps_timeline}, to_clients_),
          peer_(client_settings(settings, client_count(scenario)), extras(), to_server_, nullptr),
          probe_(context(probe_traffic_), {SIZE_MAX, 1, probe_size, probe_size, probe_interval},
                 max_clients) {
        if (!outputs.replies.empty()) to_clients_.copy.emplace(outputs.replies);
        server_.recorder().fail_allocation(scenario.failing_allocation);
    }

    Report run() {
        // One probe first, so that the clients do not all wait for ARP.
        run_while([&] { return probe_traffic_.echoed_bytes == 0 && now_ < 5s; });
        const Time start = now_;
        for (std::size_t index = 0; index < client_count(scenario_); ++index) add_client(index);
        run_while([&] { return !are_clients_done() && now_ < start + scenario_.time_limit; });
        const bool timed_out = !are_clients_done();
        const Time end = now_;
        run_while(
            [&] { return now_ < end + grace + 2 * scenario_.wire.delay + as_time(settings_.app_delay); });
        const Time settled = now_;
        run_while([&] {
            return probe_.last_answer() <= settled && now_ < settled + Time{probe_interval * final_probes};
        });

        traffic_.elapsed = (timed_out ? end : std::max(traffic_.elapsed, start)) - start;
        traffic_.probes = probe_traffic_.offered_bytes / probe_size;
        traffic_.probes_answered = std::min(probe_traffic_.echoed_bytes / probe_size, traffic_.probes);
        traffic_.wrong_bytes += probe_traffic_.wrong_bytes;
        traffic_.answers_at_end = probe_.last_answer() > settled;
        return finish(timed_out);
    }

private:
    static constexpr std::size_t probe_size = 8;

    [[nodiscard]] StackExtras extras() const {
        return {.seed = scenario_.seed,
                .initial_sequence = scenario_.initial_sequence,
                .udp_bindings = client_count(scenario_) + 1};
    }

    ClientContext context(Traffic& traffic) {
        return {peer_.stack(), {settings_.station().address, settings_.port.value_or(7)}, traffic};
    }

    void add_client(std::size_t index) {
        const std::string_view name = scenario_.name == "mixed" ? scenario_names[index % 6] : scenario_.name;
        const auto add_tcp = [&](const TcpClient::Plan& plan) {
            tcp_clients_.emplace_back(context(traffic_), plan, index).connect();
        };
        if (name == "udp-burst") {
            udp_clients_.emplace_back(context(traffic_), UdpClient::Plan{20, 16, 16, 256, 20ms}, index);
        }
        if (name == "fragments") {
            udp_clients_.emplace_back(context(traffic_), UdpClient::Plan{25, 1, 3000, 8000, 20ms}, index);
        }
        if (name == "tcp-bulk") add_tcp({.burst = scenario_.bulk_bytes});
        if (name == "tcp-chatty") add_tcp({.messages = 200, .largest_message = 120, .interval = 2ms});
        if (name == "short-connections") add_tcp({.burst = 300, .connections = 25});
        if (name == "slow-reader") {
            // The burst fills its own window and the server's send buffer. Each byte after it then has to
            // wait.
            add_tcp({.burst = client_window + settings_.tcp_send_buffer,
                     .messages = 200,
                     .interval = 10ms,
                     .reads_from = now_ + 5s});
        }
    }

    bool are_clients_done() {
        while (first_unfinished_ < tcp_clients_.size() && tcp_clients_[first_unfinished_].is_done()) {
            ++first_unfinished_;
        }
        return first_unfinished_ == tcp_clients_.size() && bursts_due_ == never;
    }

    void send_bursts() {
        bursts_due_ = never;
        for (UdpClient& client : udp_clients_) {
            if (client.next_burst() <= now_) client.send_burst();
            bursts_due_ = std::min(bursts_due_, client.next_burst());
        }
    }

    void step() {
        now_ = std::max(
            now_, std::min({server_.next_event(), peer_.device().next_event(), to_server_.wire.next_arrival(),
                            to_clients_.wire.next_arrival(), probe_.next_burst(), bursts_due_}));
        server_.run_until(now_);
        peer_.device().advance(now_);
        if (to_server_.wire.next_arrival() <= now_) server_.offer(to_server_.wire.receive());
        if (to_clients_.wire.next_arrival() <= now_) peer_.device().receive(to_clients_.wire.receive(), {});
        if (probe_.next_burst() <= now_) probe_.send_burst();
        if (bursts_due_ <= now_) send_bursts();
    }

    void run_while(detail::FunctionRef<bool()> condition) {
        send_bursts();
        while (condition()) step();
    }

    Report finish(bool timed_out) {
        Report report = server_.finish(false);
        report.source = "scenario " + scenario_.name;
        report.traffic = traffic_;
        if (timed_out) {
            report.warnings.push_back(
                fmt::format("The clients were not done after {}, which is the time limit (--duration).",
                            approximately(scenario_.time_limit)));
        }
        if (to_clients_.copy) keep_first_failure(report.error, [this] { to_clients_.copy->finish(); });
        return report;
    }

    const Scenario& scenario_;
    const Settings& settings_;
    Traffic traffic_;
    Traffic probe_traffic_;
    Transmitter to_server_;
    Transmitter to_clients_;
    EchoServer server_;
    Machine peer_;
    UdpClient probe_;
    std::deque<TcpClient> tcp_clients_;
    std::deque<UdpClient> udp_clients_;
    std::size_t first_unfinished_ = 0;
    Time bursts_due_ = never;
    Time now_{};
};

}  // namespace

Report run_scenario(const Scenario& scenario, const Settings& settings, const RunOutputs& outputs) {
    return ScenarioRun(scenario, settings, outputs).run();
}

}  // namespace pbufkit::app
