#include "analysis/jam_detector.hpp"

namespace pbufkit::app {
namespace {

constexpr Time shortest_jam = std::chrono::seconds{1};

}  // namespace

void JamDetector::follow(Time now, bool found_pool_empty) {
    const bool pool_is_held = recorder_.used(Resource::pbuf_pool) != 0;
    if (!found_pool_empty || !pool_is_held) {
        deaf_since_ = never;
        return;
    }
    deaf_since_ = std::min(deaf_since_, now);
    const Time duration = now - deaf_since_;
    if (duration < shortest_jam) return;
    if (!jam_) jam_ = {duration, recorder_.snapshot(Resource::pbuf_pool)};
    jam_->duration = std::max(jam_->duration, duration);
}

}  // namespace pbufkit::app
