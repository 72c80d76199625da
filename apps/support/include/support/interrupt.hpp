// Ctrl-C asks a run to end. The run then closes its files and reports what it has measured.
#pragma once

#include <atomic>

#include "support/failure.hpp"

namespace pbufkit::app {

/// Set by a signal handler, so it cannot live in an object.
inline std::atomic<bool> is_interrupted = false;

/// From now on SIGINT, SIGTERM and SIGHUP only set `is_interrupted`. Under nohup, SIGHUP stays ignored.
void catch_interrupts();

Failure interruption();

inline void stop_if_interrupted() {
    if (is_interrupted.load(std::memory_order_relaxed)) throw interruption();
}

}  // namespace pbufkit::app
