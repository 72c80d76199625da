#pragma once

#include <memory>

#include "capture/conversation.hpp"

namespace pbufkit::app {

struct CapturedSegment {
    Side from = Side::peer;
    wire::TcpHeader header;
    wire::Bytes options;
    std::size_t size = 0;
    wire::Bytes known;  ///< As much of the data as was captured.
    std::uint64_t frame = 0;
    Time time{};

    [[nodiscard]] bool has(std::uint8_t flag) const { return header.has(flag); }
};

/// Turns the segments of one connection into its `Conversation`.
class Transcriber {
public:
    explicit Transcriber(std::shared_ptr<Conversation> conversation)
        : conversation_(std::move(conversation)) {}

    [[nodiscard]] const std::shared_ptr<Conversation>& conversation() const { return conversation_; }

    /// Otherwise it belongs to a later connection between the same ports.
    [[nodiscard]] bool fits(const CapturedSegment& segment) const;
    void add(const CapturedSegment& segment);
    /// Nothing more will come.
    void finish(Time now);

private:
    /// What is known of one side's TCP.
    struct State {
        std::optional<wire::Sequence> base;  // Of its first byte.
        bool has_sent_syn = false;
        std::optional<std::uint8_t> scale;
        std::size_t mss = 1220;  // Without a SYN, anything near Ethernet's counts as full.

        // As a sender.
        Time wrote_at{};
        std::uint64_t wrote_after = 0;
        bool is_held_back = false;  // Its last write may have had more to it.
        std::uint64_t timed = 0;    // The ACK of this much tells the other side's latency.
        Time timed_at = never;

        // As a receiver.
        std::uint64_t heard = 0;
        std::uint64_t edge = 0;  // Of its window.
        Time made_room_at{};
        std::uint64_t largest_window = 0;
        std::uint64_t read = 0;
        Time read_at{};
        bool is_pausing = false;
        std::optional<Time> latency;  // From the place of the capture to this side, and back.
    };

    Stream& stream_of(Side side) { return conversation_->sent[side]; }
    /// In that side's stream. It is negative for what came before the capture.
    [[nodiscard]] std::int64_t offset_of(Side side, wire::Sequence sequence) const;
    [[nodiscard]] bool is_near(Side side, wire::Sequence sequence) const;

    void add_syn(const CapturedSegment& segment);
    void add_acknowledgment(const CapturedSegment& segment);
    void infer_unseen_bytes(const CapturedSegment& acknowledgment, std::uint64_t heard);
    void measure_latency(const CapturedSegment& segment, std::uint64_t heard);
    void add_window(const CapturedSegment& segment);
    void add_data(const CapturedSegment& segment, std::int64_t offset);
    void add_fin(const CapturedSegment& segment, std::int64_t offset);
    Cue next_cue(const CapturedSegment& segment, std::uint64_t after);

    std::shared_ptr<Conversation> conversation_;
    BySide<State> states_;
};

}  // namespace pbufkit::app
