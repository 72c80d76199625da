#include "rig/faulty_wire.hpp"

#include <algorithm>
#include <tuple>

namespace pbufkit::app {

bool FaultyWire::arrives_later(const InFlight& a, const InFlight& b) {
    return std::tie(a.arrival, a.serial) > std::tie(b.arrival, b.serial);
}

/// The standard fixes the engine's output but not that of its distributions, and runs must repeat everywhere.
double FaultyWire::uniform() { return static_cast<double>(random_() >> 11U) * 0x1p-53; }

void FaultyWire::launch(wire::Bytes frame, Time now) {
    Time arrival = now + faults_.delay;
    if (uniform() < faults_.reorder) {
        arrival +=
            std::chrono::duration_cast<Time>((faults_.delay + std::chrono::milliseconds{1}) * uniform());
    }
    if (spare_.empty()) spare_.emplace_back();
    std::vector<std::byte> bytes = std::move(spare_.back());
    spare_.pop_back();
    bytes.assign(frame.begin(), frame.end());
    in_flight_.push_back({arrival, launched_++, std::move(bytes)});
    std::push_heap(in_flight_.begin(), in_flight_.end(), arrives_later);
}

void FaultyWire::send(wire::Bytes frame, Time now) {
    if (uniform() < faults_.loss) {
        ++lost_;
        return;
    }
    launch(frame, now);
    if (uniform() < faults_.duplicate) launch(frame, now);
}

netif::Frame FaultyWire::receive() {
    std::pop_heap(in_flight_.begin(), in_flight_.end(), arrives_later);
    spare_.push_back(std::exchange(delivered_, std::move(in_flight_.back().bytes)));
    in_flight_.pop_back();
    return {delivered_, delivered_.size()};
}

}  // namespace pbufkit::app
