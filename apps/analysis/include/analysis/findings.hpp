// What was found, whatever the evidence was. Text, JSON, CSV and HTML only render these values.
#pragma once

#include <algorithm>
#include <map>

#include "analysis/history.hpp"
#include "analysis/snapshot.hpp"
#include "analysis/timeline.hpp"
#include "analysis/verdict.hpp"
#include "pbufkit/mem/heap.hpp"
#include "support/units.hpp"

namespace pbufkit::app {

struct Usage {
    std::uint64_t failures = 0;
    Snapshot peak;
    Time throttled{};  ///< How long it held some connection below its configured window or send buffer.
};

struct FirstFailure {
    Shortage cause = Shortage::exhausted;
    Snapshot snapshot;
};

/// Where a heap's blocks can lie. A `BlockId` has the offset that follows the block's header.
struct HeapGeometry {
    std::size_t begin = 0;
    std::size_t end = 0;
    std::size_t header = 0;
    bool is_first_fit = true;
};

/// Blocks of one kind that were still allocated when everything had been shut down.
struct LeakedBlocks {
    Resource resource = Resource::heap;
    Holder holder = Holder::application;
    std::string site{};  ///< Where the application got them, if that is known.
    std::size_t blocks = 0;
    std::size_t amount = 0;
    std::uint64_t first_frame = 0;
    Flow first_flow{};
    std::string resource_name{};
};

struct MemoryReport {
    std::vector<Usage> usage;  ///< By resource.
    HeapStats heap;
    std::optional<FirstFailure> first_failure;
    std::optional<Timeline> timeline;
    std::shared_ptr<const History> history;
    std::optional<HeapGeometry> geometry;  ///< With a history, unless the heap has no addresses of its own.
    std::size_t leaked = 0;                ///< Blocks.
    std::vector<LeakedBlocks> leaks;       ///< The most blocks first.
    /// What an application on lwIP still had, and may well need for good, such as a listener.
    std::vector<LeakedBlocks> kept;

    [[nodiscard]] const Usage& of(Resource resource) const {
        return usage[static_cast<std::size_t>(resource)];
    }
    [[nodiscard]] std::uint64_t failures() const {
        std::uint64_t total = 0;
        for (const Usage& each : usage) total += each.failures;
        return total;
    }
};

using Counts = std::map<std::string, std::uint64_t>;

/// `read` is `handled` plus all that were skipped or dropped.
struct FrameCounts {
    std::uint64_t read = 0;
    std::uint64_t wire_bytes = 0;
    std::uint64_t handled = 0;
    std::uint64_t sent = 0;
    std::uint64_t unfinished_checksums = 0;
    std::uint64_t cut_into_segments = 0;
    std::uint64_t for_device = 0;           ///< Sent to its own IP address, and taken in by its stack.
    std::uint64_t for_device_rejected = 0;  ///< Sent there, but damaged, too long, or for other hardware.
    std::uint64_t missed = 0;               ///< The kernel dropped these before they could be read.
    Counts skipped;
    Counts dropped;
    Counts evicted;
    /// In a replay, the frames that live peers sent. They are no records, so they are not among those read.
    std::uint64_t played = 0;
    Counts played_dropped;
};

/// A second or more in which every frame that came found the pool empty.
struct Jam {
    Time duration{};
    bool recovered = false;
    Snapshot snapshot;  ///< Dated at its start, with the holders that were still there a second later.
};

/// What a scenario's clients saw.
struct Traffic {
    std::uint64_t offered_bytes = 0;
    std::uint64_t echoed_bytes = 0;
    std::uint64_t wrong_bytes = 0;
    std::uint64_t broken_connections = 0;
    std::uint64_t probes = 0;
    std::uint64_t probes_answered = 0;
    std::uint64_t lost_on_wire = 0;  ///< Frames, in either direction.
    bool answers_at_end = false;
    Time elapsed{};

    /// Bit/s.
    [[nodiscard]] double goodput() const {
        return elapsed == Time{} ? 0 : 8 * static_cast<double>(echoed_bytes) / seconds(elapsed);
    }
};

/// Where an application first answered otherwise than the captured device.
struct Difference {
    enum class Kind : std::uint8_t { other_bytes, fewer_bytes, more_bytes, other_ending, reset };

    Kind kind = Kind::other_bytes;
    Flow flow{};
    std::uint64_t frame = 0;    ///< That has the captured answer.
    std::uint64_t offset = 0;   ///< In the device's stream.
    std::uint64_t opening = 0;  ///< The frame that opens the conversation.
    bool is_pipelined = false;  ///< The peer had made a request without waiting for the answer to the last.
};

inline const char* name(Difference::Kind kind) {
    return std::array{"other_bytes", "fewer_bytes", "more_bytes", "other_ending",
                      "reset"}[static_cast<std::size_t>(kind)];
}

/// What became of a capture's TCP connections.
struct ConversationCounts {
    struct Opening {
        Flow flow;
        std::uint64_t frame = 0;
    };

    std::uint64_t total = 0;
    std::uint64_t completed = 0;
    std::optional<Opening> first_broken;
    std::uint64_t differing = 0;
    std::vector<Difference> differences;  ///< The first few.
    std::uint64_t lost_on_wire = 0;       ///< Frames of any kind, in either direction.
};

/// How a user's application came to an end that it should not have.
struct Crash {
    bool is_hang = false;
    std::string cause{};                 ///< As in "exited with status 1".
    std::vector<std::string> message{};  ///< The last that it printed, or a sanitizer's report.
    std::uint64_t frame = 0;             ///< The last that its stack was given.
    Time time{};
    std::string site{};  ///< The application's line, if its board could tell.
};

struct Findings {
    std::string source;
    std::string application;  ///< The user's program, if the board is one.
    std::optional<Crash> crash;
    bool has_injected_failure = false;
    FrameCounts frames;
    MemoryReport memory;
    std::uint64_t lost = 0;    ///< Received frames that were dropped or evicted for want of memory.
    std::uint64_t unsent = 0;  ///< Replies that never left, for the same reason.
    Time duration{};
    std::vector<Jam> jams;  ///< In order. Of very many, the first and the longest.
    std::uint64_t jam_count = 0;
    std::optional<Traffic> traffic;
    std::optional<ConversationCounts> conversations;
    std::vector<std::string> warnings;
    std::string error;                ///< Why the run ended early, if it did.
    std::vector<Doubt> doubts;        ///< Those that only the source of the frames can know of.
    std::string how_to_reach_device;  ///< The remedy if no frame did.

    /// Null if there was none.
    [[nodiscard]] const Jam* longest_jam() const {
        const auto longest = std::max_element(
            jams.begin(), jams.end(), [](const Jam& a, const Jam& b) { return a.duration < b.duration; });
        return longest == jams.end() ? nullptr : &*longest;
    }
};

}  // namespace pbufkit::app
