#pragma once

#include <random>

#include "pbufkit/netif/frame.hpp"
#include "pbufkit/stack/time.hpp"

namespace pbufkit::app {

/// A time in which nothing crosses the wire.
struct Outage {
    Time start{};
    Time length{};

    [[nodiscard]] Time end() const { return start + length; }
};

/// Chances are from 0 to 1, for each frame.
struct WireFaults {
    Time delay{};
    double loss = 0;
    double duplicate = 0;
    double reorder = 0;  ///< Such a frame takes up to a millisecond and one more `delay` longer.
    Outage outage{};
    Time bunch{};  ///< Frames arrive only at multiples of this.

    [[nodiscard]] bool is_perfect() const {
        return delay + outage.length + bunch == Time{} && loss + duplicate + reorder == 0;
    }
};

/// Travels with a frame.
struct WireLabel {
    std::uint64_t record = 0;
    bool is_captured = false;  ///< It is that very record. A duplicate is not.
};

/// One direction of a virtual cable. The same seed gives the same faults.
class FaultyWire {
public:
    struct Delivery {
        netif::Frame frame;
        WireLabel label;
    };

    FaultyWire(const WireFaults& faults, std::uint64_t seed) : faults_(faults), random_(seed) {}

    /// Says whether it is going to arrive.
    bool send(const netif::Frame& frame, Time now, WireLabel label = {}, Time further_delay = {});
    [[nodiscard]] Time next_arrival() const { return next_arrival_; }
    /// The frame that arrives next. It is valid until the next call.
    Delivery receive();
    /// From now on it only delays.
    void mend() { faults_ = {.delay = faults_.delay}; }
    [[nodiscard]] std::uint64_t lost() const { return lost_; }

private:
    struct InFlight {
        Time arrival{};
        std::uint64_t serial = 0;
        std::vector<std::byte> bytes;
        Delivery delivery;  // But for its bytes.
    };

    static bool arrives_later(const InFlight& a, const InFlight& b);
    double uniform();
    void launch(const Delivery& delivery, Time now);

    WireFaults faults_;
    std::mt19937_64 random_;
    std::vector<InFlight> in_flight_;  // A heap.
    Time next_arrival_ = never;
    std::vector<std::vector<std::byte>> spare_;
    std::vector<std::byte> delivered_;
    std::uint64_t launched_ = 0;
    std::uint64_t lost_ = 0;
};

}  // namespace pbufkit::app
