#pragma once

#include <random>

#include "pbufkit/netif/frame.hpp"
#include "pbufkit/stack/time.hpp"

namespace pbufkit::app {

/// Chances are from 0 to 1, for each frame.
struct WireFaults {
    Time delay{};
    double loss = 0;
    double duplicate = 0;
    double reorder = 0;  ///< Such a frame takes up to a millisecond and one more `delay` longer.
};

/// One direction of a virtual cable. The same seed gives the same faults.
class FaultyWire {
public:
    FaultyWire(const WireFaults& faults, std::uint64_t seed) : faults_(faults), random_(seed) {}

    void send(wire::Bytes frame, Time now);
    [[nodiscard]] Time next_arrival() const {
        return in_flight_.empty() ? never : in_flight_.front().arrival;
    }
    /// The frame that arrives next. It is valid until the next call.
    netif::Frame receive();
    [[nodiscard]] std::uint64_t lost() const { return lost_; }

private:
    struct InFlight {
        Time arrival{};
        std::uint64_t serial = 0;
        std::vector<std::byte> bytes;
    };

    static bool arrives_later(const InFlight& a, const InFlight& b);
    double uniform();
    void launch(wire::Bytes frame, Time now);

    WireFaults faults_;
    std::mt19937_64 random_;
    std::vector<InFlight> in_flight_;  // A heap.
    std::vector<std::vector<std::byte>> spare_;
    std::vector<std::byte> delivered_;
    std::uint64_t launched_ = 0;
    std::uint64_t lost_ = 0;
};

}  // namespace pbufkit::app
