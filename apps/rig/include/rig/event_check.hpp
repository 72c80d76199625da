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
    bool accepts(const protocol::Short& event) const {
        return is_known(event.resource) && event.shortage <= Shortage::evicted;
    }
    bool accepts(const protocol::Throttle& event) const { return is_known(event.resource); }
    bool accepts(const protocol::Permit& event) const { return is_known(event.resource); }
    bool accepts(const protocol::Declare& event);
    bool accepts(const protocol::Trace&) { return ++traces_ != 0; }
    bool accepts(const protocol::TracedSite& event) { return is_live(event.block) && event.trace <= traces_; }
    bool accepts(const protocol::Fault& event) const {
        return event.trace <= traces_ && event.earlier <= traces_;
    }
    static bool accepts(const auto& /*other*/) { return true; }

private:
    struct Slot {
        bool is_live = false;
        std::uint8_t slices = 0;
    };

    [[nodiscard]] bool is_known(Resource resource) const {
        return static_cast<std::size_t>(resource) < (declared_ != 0 ? declared_ : detail::resource_count);
    }
    /// Null if the board has no such block.
    Slot* slot_of(BlockId block);
    bool is_live(BlockId block);

    std::size_t most_slots_;
    std::array<std::vector<Slot>, detail::most_resources> slots_;
    std::vector<std::optional<BlockId>> backings_;  // By descriptor.
    std::size_t verdicts_due_ = 0;
    std::size_t declared_ = 0;  // Resources, by a board that runs lwIP.
    protocol::TraceId traces_ = 0;
};

}  // namespace pbufkit::app
