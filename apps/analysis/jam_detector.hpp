#pragma once

#include "analysis/recorder.hpp"

namespace pbufkit::app {

/// Finds the times in which the device was deaf: every frame that came found the pool empty.
class JamDetector {
public:
    explicit JamDetector(const Recorder& recorder) : recorder_(recorder) {}

    void on_frame(Time now, bool found_pool_empty) {
        if (found_pool_empty || deaf_since_ != never) follow(now, found_pool_empty);
    }
    [[nodiscard]] const std::optional<Jam>& jam() const { return jam_; }

private:
    PBUFKIT_SIDE_PATH void follow(Time now, bool found_pool_empty);

    const Recorder& recorder_;
    Time deaf_since_ = never;
    std::optional<Jam> jam_;
};

}  // namespace pbufkit::app
