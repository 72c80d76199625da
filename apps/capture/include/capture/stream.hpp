// One direction of a captured TCP connection, with the retransmissions and the segments' order taken out.
#pragma once

#include <optional>
#include <vector>

#include "pbufkit/stack/time.hpp"
#include "pbufkit/stack/wire/bytes.hpp"

namespace pbufkit::app {

/// When a side does something.
struct Cue {
    std::uint64_t frame = 0;  ///< The record that shows it.
    Time time{};              ///< Of that record.
    std::uint64_t after = 0;  ///< How much the side had heard from the other. A FIN counts as a byte.
    Time delay{};             ///< Since it had heard that, or since its own last write if that was later.
    bool continues = false;   ///< It is more of the same write, which only TCP had held back.
};

struct Piece {
    std::uint64_t offset = 0;
    std::uint64_t size = 0;
    Cue cue;
    std::vector<std::byte> known{};  ///< The bytes that the capture has, from the first on.

    [[nodiscard]] std::uint64_t end() const { return offset + size; }
    /// Some of the bytes from `position` on, with zeros for those that are not known.
    [[nodiscard]] wire::Bytes from(std::uint64_t position) const;
};

/// The receiver reads up to `offset`, and then leaves what follows unread for a while.
struct Pause {
    std::uint64_t offset = 0;
    Time length = never;  ///< Until the capture shows its end.
};

class Stream {
public:
    /// It keeps its own memory added to `backlog`.
    explicit Stream(std::size_t& backlog) : backlog_(backlog) {}
    Stream(const Stream&) = delete;
    Stream& operator=(const Stream&) = delete;
    ~Stream() { forget_before(UINT64_MAX); }

    [[nodiscard]] std::uint64_t size() const { return size_; }
    /// With its FIN.
    [[nodiscard]] std::uint64_t end() const { return size_ + (close ? 1 : 0); }
    [[nodiscard]] std::uint64_t unknown_bytes() const { return size_ - known_bytes_; }

    /// Null if that byte has not been sent, or has been forgotten.
    [[nodiscard]] const Piece* piece_at(std::uint64_t offset) const;
    /// The first at or after that offset, or null.
    [[nodiscard]] const Pause* pause_from(std::uint64_t offset) const;
    /// Where `bytes` first differ from the known ones at that offset.
    [[nodiscard]] std::optional<std::uint64_t> mismatch(std::uint64_t offset, wire::Bytes bytes) const;

    /// Adds bytes that are not known yet.
    void extend(std::uint64_t count, const Cue& cue);
    void fill(std::uint64_t offset, wire::Bytes bytes);
    /// Takes back the last byte if it is unknown. It was guessed from an ACK, and has turned out to be a FIN.
    void retract();
    void begin_pause(std::uint64_t offset) { pauses_.push_back({offset}); }
    void end_pause(Time length) { pauses_.back().length = length; }
    void forget_before(std::uint64_t offset);

    std::optional<Cue> close;
    std::optional<Cue> reset;

private:
    [[nodiscard]] std::size_t index_at(std::uint64_t offset) const;
    void split(std::size_t index, std::uint64_t offset);

    std::size_t& backlog_;
    std::vector<Piece> pieces_;
    std::size_t forgotten_ = 0;  // Of `pieces_`. They are erased once they are the greater part.
    std::vector<Pause> pauses_;
    std::uint64_t size_ = 0;
    std::uint64_t known_bytes_ = 0;
};

}  // namespace pbufkit::app
