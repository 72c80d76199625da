#include "rig/faulty_wire.hpp"

#include <algorithm>
#include <tuple>

namespace pbufkit::app {

bool FaultyWire::arrives_later(const InFlight& a, const InFlight& b) {
    return std::tie(a.arrival, a.serial) > std::tie(b.arrival, b.serial);
}

/// The standard fixes the engine's output but not that of its distributions, and runs must repeat everywhere.
double FaultyWire::uniform() { return static_cast<double>(random_() >> 11U) * 0x1p-53; }

void FaultyWire::launch(const Delivery& delivery, Time now) {
    Time arrival = now + faults_.delay;
    if (uniform() < faults_.reorder) {
        arrival +=
            std::chrono::duration_cast<Time>((faults_.delay + std::chrono::milliseconds{1}) * uniform());
    }
    if (faults_.bunch != Time{}) arrival += (faults_.bunch - arrival % faults_.bunch) % faults_.bunch;
    if (spare_.empty()) spare_.emplace_back();
    std::vector<std::byte> bytes = std::move(spare_.back());
    spare_.pop_back();
    bytes.assign(delivery.frame.bytes.begin(), delivery.frame.bytes.end());
    in_flight_.push_back({arrival, launched_++, std::move(bytes), delivery});
    std::push_heap(in_flight_.begin(), in_flight_.end(), arrives_later);
    next_arrival_ = in_flight_.front().arrival;
}

bool FaultyWire::send(const netif::Frame& frame, Time now, WireLabel label, Time further_delay) {
    if (uniform() < faults_.loss || (now >= faults_.outage.start && now < faults_.outage.end())) {
        ++lost_;
        return false;
    }
    launch({frame, label}, now + further_delay);
    if (uniform() < faults_.duplicate) launch({frame, {label.record}}, now + further_delay);
    return true;
}

FaultyWire::Delivery FaultyWire::receive() {
    std::pop_heap(in_flight_.begin(), in_flight_.end(), arrives_later);
    spare_.push_back(std::exchange(delivered_, std::move(in_flight_.back().bytes)));
    Delivery delivery = in_flight_.back().delivery;
    delivery.frame.bytes = delivered_;
    in_flight_.pop_back();
    next_arrival_ = in_flight_.empty() ? never : in_flight_.front().arrival;
    return delivery;
}

}  // namespace pbufkit::app
