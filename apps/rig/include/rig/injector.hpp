#pragma once

#include "analysis/verdict.hpp"
#include "boards/board.hpp"
#include "rig/allocation_list.hpp"

namespace pbufkit::app {

/// Stands between a board and its recorder, and carries out an `Injection`. A board in another process cannot
/// wait for an answer, so it refuses the allocation by itself.
class Injector final : public Observer {
public:
    Injector(const Injection& injection, Observer& next) : injection_(injection), next_(next) {}

    /// The board has started.
    void start() { has_started_ = true; }
    /// Later allocations are not listed.
    void end_list() {
        if (injection_.is_rehearsal) injection_ = {};
    }
    std::vector<AllocationGroup> groups() { return list_.finish(); }

    bool permit(Resource resource) override {
        if (!has_started_) return true;
        ++count_;
        if (injection_.lists(count_)) list_.on_permit(resource, count_);
        return !injection_.refuses(count_);
    }
    void on_allocate(BlockId block, std::size_t amount, Holder holder) override {
        list_.on_allocate(block, holder);
        next_.on_allocate(block, amount, holder);
    }
    void on_site(BlockId block, Origin site) override {
        list_.on_site(block, site);
        next_.on_site(block, site);
    }
    void on_resize(BlockId block, std::size_t amount) override { next_.on_resize(block, amount); }
    void on_release(BlockId block) override { next_.on_release(block); }
    void on_hold(BlockId block, Holder holder, const Flow& flow) override {
        next_.on_hold(block, holder, flow);
    }
    void on_share(BlockId slice, BlockId backing) override { next_.on_share(slice, backing); }
    void on_orphan(BlockId backing) override { next_.on_orphan(backing); }
    void on_shortage(Resource resource, Shortage shortage) override { next_.on_shortage(resource, shortage); }
    void on_throttle(Resource resource, bool begins) override { next_.on_throttle(resource, begins); }

private:
    Injection injection_;
    Observer& next_;
    AllocationList list_;
    std::uint64_t count_ = 0;
    bool has_started_ = false;
};

inline Doubt never_reached(std::uint64_t allocation) {
    return {"the traffic leads to no allocation number " + std::to_string(allocation),
            "Give --fail-at a number that exhaust --fail-each has printed for the same traffic and flags"};
}

}  // namespace pbufkit::app
