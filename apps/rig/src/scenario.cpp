#include "rig/scenario.hpp"

#include <fmt/format.h>

#include <deque>

#include "boards/stack_board.hpp"
#include "rig/clients.hpp"
#include "rig/frame_files.hpp"
#include "rig/rig.hpp"
#include "support/interrupt.hpp"

namespace pbufkit::app {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t client_window = 11680;
constexpr Time probe_interval = 100ms;
constexpr Time grace = 250ms;  // For the last answers to come back.
constexpr Time patience = 5s;  // For a first answer, and for the last frames to cross.
constexpr std::size_t final_probes = 20;
constexpr Time time_to_recover = 30s;  // From an injected failure.
constexpr Time redial_interval = 1s;

/// Over IPv4 there is no IPv6 chatter to blur the figures.
Settings server_settings(Settings settings, Family family) {
    if (family != Family::ipv4 && !settings.has_ipv6()) {
        throw Failure("the scenario is to run over IPv6, and the device has none",
                      "Give --ipv6 on and an --mtu of 1280 or more");
    }
    settings.ipv6 = family != Family::ipv4;
    if (settings.ipv6 && settings.ip6.empty()) settings.ip6 = {Settings::usual_ip6};
    return settings;
}

/// The clients' machine has memory to spare, so every shortage is the server's.
Settings client_settings(const Settings& server, std::size_t clients) {
    Settings settings;
    settings.ip = Subnet{neighbour_of(server.station().address)};
    settings.mac = server.station().mac;
    settings.mac->octets[5] ^= 3U;
    settings.ipv6 = server.ipv6;
    settings.ip6 = server.ip6;
    for (Subnet6& subnet : settings.ip6)
        subnet.address.octets.back() = subnet.address.octets.back() == 1 ? 2 : 1;
    settings.heap = HeapKind::tlsf;
    settings.heap_size = (clients + 2) * 229376;  // On a slow link all of a client's datagrams wait at once.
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

/// Puts a board's frames on a wire.
struct Transmitter final : BoardListener {
    Transmitter(const WireFaults& faults, std::uint64_t seed) : wire(faults, seed) {}

    void on_sent(wire::Bytes frame, Time now) override {
        wire.send({frame, frame.size()}, now);
        if (files != nullptr) files->add_sent(frame, now);
    }

    void on_verdict(const FrameNote& note, Verdict verdict) override {
        if (verdict == Verdict::port_closed && on_refusal) on_refusal(note.flow);
    }

    FaultyWire wire;
    std::function<void(const Flow&)> on_refusal;
    FrameFiles* files = nullptr;
};

class ScenarioRun {
public:
    ScenarioRun(const Scenario& scenario, const Settings& settings, const RunOutputs& outputs)
        : scenario_(scenario),
          settings_(settings),
          progress_(outputs.progress),
          to_server_(scenario.wire, 2 * scenario.seed),
          to_clients_(scenario.wire, 2 * scenario.seed + 1),
          server_(settings, {.stack = extras(), .keeps = outputs.keeps}, to_clients_),
          peer_(board_config(client_settings(settings, client_count(scenario)), extras()), to_server_,
                nullptr),
          probe_(context(probe_traffic_, 0), {SIZE_MAX, 1, probe_size, probe_size, probe_interval},
                 max_clients),
          files_(outputs) {
        to_clients_.files = &files_;
        // An application need not echo datagrams. A device that refuses a probe has heard it.
        to_clients_.on_refusal = [this](const Flow& flow) { probe_.on_refusal(flow); };
    }

    Report run() {
        Report report = server_.run([this] {
            introduce_both_sides();
            run_clients();
            if (!at_time_limit_) see_if_it_still_answers();
            if (settings_.injection.is_on()) check_services();
            if (!at_time_limit_) let_frames_arrive(now_ + scenario_.time_limit + patience);
        });
        complete(report);
        return report;
    }

private:
    static constexpr std::size_t probe_size = 8;

    [[nodiscard]] StackExtras extras() const {
        return {.seed = scenario_.seed, .udp_bindings = client_count(scenario_) + 1};
    }

    [[nodiscard]] Endpoint server_of(std::size_t client) const {
        const std::uint16_t port = settings_.port.value_or(7);
        const bool uses_ipv6 =
            scenario_.family == Family::ipv6 || (scenario_.family == Family::both && client % 2 == 0);
        return uses_ipv6 ? Endpoint::ipv6(settings_.ip6.front().address, port)
                         : Endpoint{settings_.station().address, port};
    }

    ClientContext context(Traffic& traffic, std::size_t index) {
        return {peer_.stack(), server_of(index), traffic};
    }

    /// A probe in each family first. Otherwise the clients' first burst would overflow their own queue of
    /// packets that wait for ARP or neighbour discovery.
    void introduce_both_sides() {
        for (std::size_t client = 0; client < (scenario_.family == Family::both ? 2 : 1); ++client) {
            probe_.aim_at(server_of(client));
            const std::size_t earlier = probe_.sent();
            const Time limit = now_ + patience + 4 * scenario_.wire.delay + as_time(settings_.app_delay);
            run_while([&] { return !probe_.has_answer_since(earlier) && now_ < limit; });
        }
    }

    /// Probes pause meanwhile, as on a slow link they would keep it busy for ever.
    void let_frames_arrive(Time limit) {
        sends_probes_ = false;
        run_while([&] { return are_frames_under_way() && now_ < limit; });
        sends_probes_ = true;
    }

    void run_clients() {
        start_ = now_;
        const Time limit = start_ + scenario_.time_limit;
        for (std::size_t index = 0; index < client_count(scenario_); ++index) add_client(index);
        run_while([&] { return !have_clients_sent_all() && now_ < limit; });
        const bool sends_datagrams = !udp_clients_.empty();  // They have no acknowledgment to wait for.
        if (sends_datagrams) let_frames_arrive(limit);
        if (!have_clients_sent_all() || (sends_datagrams && are_frames_under_way())) {
            at_time_limit_ = traffic_until(now_);
        }
    }

    void see_if_it_still_answers() {
        const Time settled = now_ + grace + 2 * scenario_.wire.delay + as_time(settings_.app_delay);
        run_while([&] { return now_ < settled; });
        const Time from = now_;
        run_while([&] {
            return probe_.last_answer() <= from && now_ < from + Time{probe_interval * final_probes};
        });
        answers_at_end_ = probe_.last_answer() > from;
    }

    /// New probes and a new connection, on a wire that cannot be blamed if they get no answer.
    void check_services() {
        to_server_.wire.mend();
        to_clients_.wire.mend();
        server_.begin_service_check();
        const Time limit = now_ + time_to_recover + 8 * scenario_.wire.delay + as_time(settings_.app_delay);
        const std::size_t earlier = probe_.sent();
        while (!tcp_clients_.empty() && late_traffic_.echoed_bytes == 0 && now_ < limit)
            call_once_more(limit);
        run_while([&] { return !probe_.has_answer_since(earlier) && now_ < limit; });
    }

    void call_once_more(Time limit) {
        const std::size_t index = client_count(scenario_);
        TcpClient& client =
            tcp_clients_.emplace_back(context(late_traffic_, index), TcpClient::Plan{.burst = 300}, index);
        client.connect();
        const Time redial = now_ + redial_interval;
        run_while([&] { return !client.is_done() && now_ < limit; });
        run_while([&] { return late_traffic_.echoed_bytes == 0 && now_ < redial; });
    }

    [[nodiscard]] Traffic traffic_until(Time end) const {
        Traffic traffic = traffic_;
        traffic.elapsed = std::max(end, start_) - start_;
        return traffic;
    }

    [[nodiscard]] bool are_frames_under_way() {
        return peer_.has_frames_waiting() || to_server_.wire.next_arrival() != never ||
               server_.has_frames_waiting() || to_clients_.wire.next_arrival() != never;
    }

    void add_client(std::size_t index) {
        const std::string_view name = scenario_.name == "mixed" ? scenario_names[index % 6] : scenario_.name;
        const auto add_tcp = [&](const TcpClient::Plan& plan) {
            tcp_clients_.emplace_back(context(traffic_, index), plan, index).connect();
        };
        if (name == "udp-burst") {
            udp_clients_.emplace_back(context(traffic_, index), UdpClient::Plan{20, 16, 16, 256, 20ms},
                                      index);
        }
        if (name == "fragments") {
            udp_clients_.emplace_back(context(traffic_, index), UdpClient::Plan{25, 1, 3000, 8000, 20ms},
                                      index);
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

    bool have_clients_sent_all() {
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

    void offer(const netif::Frame& frame) {
        files_.add_received(frame.bytes, now_);
        server_.offer(frame);
    }

    void step() {
        const Time next_probe = sends_probes_ ? probe_.next_burst() : never;
        now_ = std::max(now_,
                        std::min({server_.next_event(), peer_.next_deadline(), to_server_.wire.next_arrival(),
                                  to_clients_.wire.next_arrival(), next_probe, bursts_due_}));
        server_.run_until(now_);
        peer_.advance(now_);
        if (to_server_.wire.next_arrival() <= now_) offer(to_server_.wire.receive().frame);
        if (to_clients_.wire.next_arrival() <= now_) peer_.receive(to_clients_.wire.receive().frame, {});
        if (next_probe <= now_) probe_.send_burst();
        if (bursts_due_ <= now_) send_bursts();
    }

    void run_while(detail::FunctionRef<bool()> condition) {
        send_bursts();
        while (condition()) {
            step();
            if (++steps_ % 1024 == 0) check_and_show_progress();
        }
    }

    void check_and_show_progress() {
        stop_if_interrupted();
        files_.check();
        if (!progress_) return;
        const double echoed =
            static_cast<double>(traffic_.echoed_bytes) / static_cast<double>(traffic_.offered_bytes + 1);
        progress_(
            std::min(std::max(echoed, seconds(now_ - start_) / seconds(scenario_.time_limit + 1ns)), 1.0));
    }

    [[nodiscard]] Traffic what_clients_saw() const {
        Traffic traffic = at_time_limit_.value_or(traffic_until(traffic_.elapsed));
        traffic.probes = probe_traffic_.offered_bytes / probe_size;
        traffic.probes_answered = probe_traffic_.echoed_bytes / probe_size;
        traffic.wrong_bytes = traffic_.wrong_bytes + probe_traffic_.wrong_bytes + late_traffic_.wrong_bytes;
        traffic.answers_at_end = answers_at_end_;
        traffic.lost_on_wire = to_server_.wire.lost() + to_clients_.wire.lost();
        return traffic;
    }

    void add_doubts(Report& report) const {
        report.how_to_reach_device = "Lower --loss, or raise --link-rate or --duration";
        if (at_time_limit_) {
            const std::string limit = approximately(scenario_.time_limit);
            report.warnings.push_back("The clients were not done after " + limit +
                                      ", which is the time limit (--duration).");
            report.doubts.push_back({"the clients were not done after " + limit,
                                     report.frames.for_device == 0
                                         ? report.how_to_reach_device
                                         : "Raise --duration. If they get nowhere, give the device more "
                                           "memory or the wire less --loss"});
        }
        std::uint64_t unsent = 0;
        std::uint64_t unanswered = probe_.unanswered();
        for (const UdpClient& client : udp_clients_) {
            unsent += client.unsent();
            unanswered += client.unanswered();
        }
        if (unsent != 0)
            report.doubts.push_back({"the clients could not send " + plural(unsent, "datagram"),
                                     "Raise --link-rate or --mtu, or lower --loss"});
        if (unanswered != 0 && report.traffic->lost_on_wire == 0) {
            report.doubts.push_back(
                {plural(unanswered, "datagram") + " got no answer, though the wire lost nothing",
                 settings_.app ? "A scenario's clients expect an echo at --port. For any other service, "
                                 "replay a capture"
                               : "See what the device dropped, under Frames. If it dropped none, lower "
                                 "--clients or --delay"});
        }
    }

    void complete(Report& report) {
        report.source = "scenario " + scenario_.name;
        report.crowd = client_count(scenario_);
        report.seed = scenario_.seed;
        report.traffic = what_clients_saw();
        add_doubts(report);
        files_.finish(report.error);
    }

    const Scenario& scenario_;
    const Settings& settings_;
    const Progress& progress_;
    Traffic traffic_;
    Traffic probe_traffic_;
    Traffic late_traffic_;  // Of the check of the services.
    Transmitter to_server_;
    Transmitter to_clients_;
    Rig server_;
    StackBoard peer_;
    UdpClient probe_;
    FrameFiles files_;
    std::deque<TcpClient> tcp_clients_;
    std::deque<UdpClient> udp_clients_;
    std::size_t first_unfinished_ = 0;
    Time bursts_due_ = never;
    Time now_{};
    Time start_{};
    std::uint64_t steps_ = 0;
    std::optional<Traffic> at_time_limit_;  // If the clients were not done by then.
    bool sends_probes_ = true;
    bool answers_at_end_ = false;
};

}  // namespace

Report run_scenario(const Scenario& scenario, const Settings& settings, const RunOutputs& outputs) {
    return ScenarioRun(scenario, server_settings(settings, scenario.family), outputs).run();
}

std::size_t client_count(const Scenario& scenario) {
    if (scenario.clients != 0) return scenario.clients;
    if (scenario.name == "slow-reader") return 1;
    return scenario.name == "mixed" ? 6 : 4;
}

}  // namespace pbufkit::app
