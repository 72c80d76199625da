#pragma once

#include <vector>

#include "boards/protocol.hpp"

namespace pbufkit::app {

/// An application that writes past a buffer damages the store, which may then report blocks that cannot be.
/// The recorder trusts what it is told, so such an event must not reach it.
class EventCheck {
public:
    explicit EventCheck(const BoardConfig& config);

    void expect_verdict() { ++verdicts_due_; }

    bool accepts(const protocol::HandOver&) const { return verdicts_due_ != 0; }
    bool accepts(const protocol::Judgement& event);
    bool accepts(const protocol::Allocate& event);
    bool accepts(const protocol::Site& event) { return is_live(event.block); }
    bool accepts(const protocol::Resize& event) { return is_live(event.block); }
    bool accepts(const protocol::Release& event);
    bool accepts(const protocol::Hold& event) {
        return is_live(event.block) && event.holder <= Holder::unknown;
    }
    bool accepts(const protocol::Share& event);
    bool accepts(const protocol::Orphan& event) { return is_live(event.backing); }
    static bool accepts(const protocol::Short& event) {
        return is_known(event.resource) && event.shortage <= Shortage::evicted;
    }
    static bool accepts(const protocol::Throttle& event) { return is_known(event.resource); }
    static bool accepts(const protocol::Permit& event) { return is_known(event.resource); }
    static bool accepts(const auto& /*other*/) { return true; }

private:
    struct Slot {
        bool is_live = false;
        std::uint8_t slices = 0;
    };

    static bool is_known(Resource resource) {
        return static_cast<std::size_t>(resource) < detail::resource_count;
    }
    /// Null if the board has no such block.
    Slot* slot_of(BlockId block);
    bool is_live(BlockId block);

    std::size_t most_slots_;
    std::array<std::vector<Slot>, detail::resource_count> slots_;
    std::vector<std::optional<BlockId>> backings_;  // By descriptor.
    std::size_t verdicts_due_ = 0;
};

}  // namespace pbufkit::app
