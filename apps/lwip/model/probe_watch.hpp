#pragma once

#include <map>

#include "capture/station.hpp"
#include "model/observed.hpp"

namespace pbufkit::app::lwip {

/// Pairs what lwIP answers by itself with its answers: pings, ARP requests and neighbour solicitations.
class ProbeWatch {
public:
    ProbeWatch(Observed& observed, const Station& station) : observed_(observed), station_(station) {}

    void on_received(const netif::Frame& frame, const netif::Headers& headers, Time now,
                     std::uint64_t number);
    void on_sent(const netif::Frame& frame, const netif::Headers& headers);
    void expire(Time now);
    /// Gives up sooner, since no answer can come any more.
    void finish(Time now);

private:
    using Key = std::pair<Sign, std::uint32_t>;  // With a ping's identifier and sequence number.

    struct Probe {
        Key key;
        Time time{};
        std::uint64_t frame = 0;
    };

    void answer(const Key& key);
    void give_up_before(Time limit);

    Observed& observed_;
    const Station& station_;
    std::deque<Probe> oldest_first_;
    std::multimap<Key, std::uint64_t> waiting_;
    bool answers_pings_ = false;
};

}  // namespace pbufkit::app::lwip
