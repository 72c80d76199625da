// What the rig and a board in another process say over their `Channel`. It is private to one version.
//
// The program finds its two descriptors in an environment variable, and greets on the socket. In each of its
// turns the rig then makes one request. The board answers with all that happened, and last with its `State`.
// If that does not fit in one turn, the rig gives it further ones.
#pragma once

#include <string>

#include "boards/board.hpp"
#include "boards/channel.hpp"
#include "pbufkit/mem/observer.hpp"

namespace pbufkit::app::protocol {

/// Its value is the descriptor of the shared memory, a space, and that of the socket.
inline constexpr const char* variable = "PBUFKIT_RIG";
inline constexpr std::string_view greeting_start = "pbufkit ";

/// It names the version.
std::string greeting();

struct Configure {
    BoardConfig config;
};
struct Start {};
/// Comes before a request, if time has passed in which the board had nothing to do.
struct Skip {
    Time to{};
};
struct Advance {
    Time to{};
};
/// The frame's bytes follow.
struct Receive {
    FrameNote note;
    std::size_t length = 0;
};
struct ShutDown {};
struct Stop {};

using Requests = Messages<Configure, Start, Skip, Advance, Receive, ShutDown, Stop>;

struct Clock {
    Time now{};
};
/// Of the frame that has waited longest.
struct HandOver {};
struct Judgement {
    Verdict verdict{};
    bool is_on_arrival = false;  ///< Otherwise it is of the frame that was handed over.
};
/// The frame's bytes follow.
struct Sent {};
/// Only in a rehearsal.
struct Permit {
    Resource resource{};
};
struct Allocate {
    BlockId block;
    std::size_t amount = 0;
    Holder holder{};
};
/// The file's name follows.
struct Site {
    BlockId block;
    unsigned line = 0;
};
struct Resize {
    BlockId block;
    std::size_t amount = 0;
};
struct Release {
    BlockId block;
};
struct Hold {
    BlockId block;
    Holder holder{};
    Flow flow;
};
struct Share {
    BlockId slice;
    BlockId backing;
};
struct Orphan {
    BlockId backing;
};
struct Short {
    Resource resource{};
    Shortage shortage{};
};
struct Throttle {
    Resource resource{};
    bool begins = false;
};
/// Comes before each event at which the rig may ask for it: a new peak of the heap, or its first shortage.
struct LargestHole {
    std::size_t size = 0;
};
struct State {
    Time next_deadline = never;
    bool has_frames_waiting = false;
    Inventory inventory;
    std::array<Ipv6Assignment, 8> addresses6{};
};

using Events = Messages<Clock, HandOver, Judgement, Sent, Allocate, Site, Resize, Release, Hold, Share,
                        Orphan, Short, Throttle, LargestHole, State, Permit>;

}  // namespace pbufkit::app::protocol
