// A capture cannot slow down when the device drops a frame. A scenario's peers are a second stack, which
// does.
#pragma once

#include "rig/faulty_wire.hpp"
#include "rig/report.hpp"

namespace pbufkit::app {

inline constexpr std::array<std::string_view, 7> scenario_names{
    "udp-burst", "fragments", "tcp-bulk", "tcp-chatty", "slow-reader", "short-connections", "mixed"};
inline constexpr std::size_t max_clients = 1000;

/// With `both`, the clients take turns.
enum class Family : std::uint8_t { ipv4, ipv6, both };

struct Scenario {
    std::string name;
    std::size_t clients = 0;  ///< 0 leaves it to the scenario.
    WireFaults wire{.delay = std::chrono::microseconds{500}};
    std::uint64_t seed = 1;
    Time time_limit = std::chrono::seconds{60};
    std::size_t bulk_bytes = 200'000;  ///< For each bulk client.
    Family family = Family::ipv4;
};

std::size_t client_count(const Scenario& scenario);

/// Runs until every client is done or the time is up. Trouble with a file ends up in `Report::error`.
/// With an `Injection`, a check of the services follows.
Report run_scenario(const Scenario& scenario, const Settings& settings, const RunOutputs& outputs = {});

}  // namespace pbufkit::app
