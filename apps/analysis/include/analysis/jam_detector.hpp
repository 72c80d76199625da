#pragma once

#include "analysis/recorder.hpp"

namespace pbufkit::app {

/// Finds the times in which the device was deaf: every frame that came found the pool empty.
class JamDetector {
public:
    explicit JamDetector(Recorder& recorder) : recorder_(recorder) {}

    void on_frame(std::uint64_t number, Time now, bool found_pool_empty) {
        if (found_pool_empty || deaf_since_ != never) follow(number, now, found_pool_empty);
    }
    void finish(Findings& findings);

private:
    PBUFKIT_SIDE_PATH void follow(std::uint64_t number, Time now, bool found_pool_empty);
    void begin_jam(Time now);
    void end_jam(bool recovered);

    Recorder& recorder_;
    Time deaf_since_ = never;
    std::uint64_t first_frame_ = 0;
    std::optional<Jam> current_;
    std::vector<Jam> jams_;
    std::uint64_t count_ = 0;
};

}  // namespace pbufkit::app
