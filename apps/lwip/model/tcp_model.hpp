#pragma once

#include <queue>
#include <unordered_map>

#include "model/tcp_connection_model.hpp"
#include "support/flow_cache.hpp"

namespace pbufkit::app::lwip {

/// All connections of the device.
class TcpModel {
public:
    TcpModel(Script& script, const Target& target, Observed& observed);

    /// `received_in` is the frame's step, or nothing for a frame that the device sent.
    void add(const netif::Frame& frame, const netif::Headers& headers, std::optional<StepId> received_in);
    void expire();
    void finish();

    [[nodiscard]] std::size_t older_than_capture() const { return older_than_capture_; }
    [[nodiscard]] bool overran_options() const { return overran_options_; }

private:
    struct Entry {
        Entry(Script& script, const Target& target, Observed& observed, const Flow& flow)
            : connection(script, target, observed, flow) {}

        ConnectionModel connection;
        Time check_at = never;
    };
    using Entries = std::unordered_map<Flow, Entry, FlowHash>;

    struct Check {
        Time time{};
        Flow flow;

        bool operator>(const Check& other) const { return time > other.time; }
    };

    void remove(Entries::iterator entry);
    void schedule_check(Entries::iterator entry);

    Script& script_;
    const Target& target_;
    Observed& observed_;
    Entries entries_;
    std::priority_queue<Check, std::vector<Check>, std::greater<>> checks_;
    FlowCache<bool> ended_;  // Late frames of these start no new connection.
    std::size_t older_than_capture_ = 0;
    bool overran_options_ = false;
};

}  // namespace pbufkit::app::lwip
