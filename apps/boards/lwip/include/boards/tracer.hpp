#pragma once

#include <map>

#include "boards/remote_rig.hpp"

namespace pbufkit::app {

/// Tells the rig from where in the program something is done. The rig has the debug information to make a
/// line of that, so each different backtrace is sent once, and known by its number from then on.
class Tracer {
public:
    explicit Tracer(RemoteRig& rig);

    protocol::TraceId trace_caller();
    /// Nothing, for one that is not in the program itself.
    protocol::TraceId trace_callback(const void* function);
    /// From now on a fatal signal tells the rig where it came.
    void report_crashes();

private:
    using Frames = std::array<std::uintptr_t, protocol::Trace::most_frames>;

    protocol::TraceId identify(const Frames& frames);

    RemoteRig& rig_;
    std::uintptr_t bias_ = 0;  // Where the program was loaded, beside the addresses in its file.
    std::map<Frames, protocol::TraceId> known_;
};

}  // namespace pbufkit::app
