#pragma once

#include "analysis/fate.hpp"
#include "analysis/findings.hpp"

namespace pbufkit::app {

/// Sees to it that each record read ends in exactly one place.
class FrameTally {
public:
    FrameTally() { unfinished_.reserve(256); }

    /// Gives the record's number.
    std::uint64_t count_read(std::size_t wire_length) {
        counts_.wire_bytes += wire_length;
        return ++counts_.read;
    }
    void count_skip(Skip skip) { ++skipped_[static_cast<std::size_t>(skip)]; }
    /// For a record with no frame to play: it was filtered out, or else its link type is unknown.
    Skip count_unplayable(bool is_filtered, std::uint16_t link_type) {
        ++(is_filtered ? skipped_[static_cast<std::size_t>(Skip::filtered)] : unknown_links_[link_type]);
        return is_filtered ? Skip::filtered : Skip::link_type;
    }
    /// The board is not going to give the verdicts that it owes.
    void skip_unanswered();
    void count_sent() { ++counts_.sent; }
    void count_unfinished_checksum() { ++counts_.unfinished_checksums; }
    void count_cut() { ++counts_.cut_into_segments; }
    /// A record that was sent to the device's own IP address.
    void count_for_device(bool was_taken_in) {
        ++(was_taken_in ? counts_.for_device : counts_.for_device_rejected);
    }

    /// Gives the record's verdict once all its pieces have one. It is dropped if any piece is.
    std::optional<Verdict> count_verdict(std::uint64_t number, std::uint32_t pieces, Verdict verdict) {
        const std::optional<Verdict> whole = pieces == 1 ? verdict : count_piece(number, pieces, verdict);
        if (whole) ++verdicts_[static_cast<std::size_t>(*whole)];
        return whole;
    }

    [[nodiscard]] std::uint64_t of(Verdict verdict) const {
        return verdicts_[static_cast<std::size_t>(verdict)];
    }
    [[nodiscard]] FrameCounts counts() const;
    /// What the user should know about frames that were skipped.
    [[nodiscard]] std::vector<std::string> warnings() const;
    /// The skipped frames that could have changed the answer.
    [[nodiscard]] std::vector<Doubt> doubts() const;

private:
    struct Unfinished {
        std::uint64_t number = 0;
        std::uint32_t pieces_left = 0;
        Verdict verdict = Verdict::handled;
    };

    PBUFKIT_SIDE_PATH std::optional<Verdict> count_piece(std::uint64_t number, std::uint32_t pieces,
                                                         Verdict verdict);

    FrameCounts counts_;
    std::array<std::uint64_t, detail::verdict_count> verdicts_{};
    std::array<std::uint64_t, static_cast<std::size_t>(Skip::link_type)> skipped_{};
    std::map<std::uint16_t, std::uint64_t> unknown_links_;
    std::vector<Unfinished> unfinished_;
};

}  // namespace pbufkit::app
