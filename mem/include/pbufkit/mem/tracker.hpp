// An observer that knows who holds each block. Not in firmware builds.
#pragma once

#include <string>

#include "pbufkit/detail/tuning.hpp"
#include "pbufkit/mem/detail/ledger.hpp"

namespace pbufkit {

/// A shared block counts for its oldest holder, so the holders add up to what is in use.
class PBUFKIT_FEATURE_TAG Tracker : public Observer {
public:
    virtual ~Tracker() = default;

    /// Sizes the tables for a heap of `capacity` bytes or a pool of as many slots, so that events need no
    /// `malloc`. Optional: the tables also grow on demand.
    void reserve(Resource resource, std::size_t capacity);

    /// Blocks allocated from now on carry this time.
    void set_time(std::chrono::nanoseconds now) { now_ = now; }
    /// Blocks allocated from now on carry this origin, such as a frame number, and this flow.
    void set_origin(std::uint64_t origin, const Flow& flow = {}) {
        origin_ = origin;
        flow_ = flow;
    }

    [[nodiscard]] std::size_t used(Resource resource) const { return ledger(resource).used(); }
    [[nodiscard]] std::size_t peak(Resource resource) const { return ledger(resource).peak(); }
    [[nodiscard]] std::size_t held(Resource resource, Holder holder) const {
        return ledger(resource).by_holder()[static_cast<std::size_t>(holder)];
    }
    void for_each(Resource resource, detail::FunctionRef<void(const TrackedBlock&)> visit) const {
        ledger(resource).for_each(visit);
    }
    [[nodiscard]] std::vector<TrackedBlock> blocks(Resource resource) const {
        return ledger(resource).blocks();
    }
    /// The blocks that were live when the peak was first reached.
    [[nodiscard]] std::vector<TrackedBlock> blocks_at_peak(Resource resource) const {
        return ledger(resource).blocks_at_peak();
    }

    /// One line for each live block, by holder, with its origin, age and site. Empty if there is none.
    [[nodiscard]] std::string leak_report() const;

    void on_allocate(BlockId block, std::size_t amount, Holder holder) override;
    void on_site(BlockId block, Origin site) override;
    void on_resize(BlockId block, std::size_t amount) override;
    void on_release(BlockId block) override;
    void on_hold(BlockId block, Holder holder, const Flow& flow) override;
    void on_share(BlockId slice, BlockId backing) override;
    void on_orphan(BlockId backing) override;

protected:
    /// The block must be live.
    [[nodiscard]] const TrackedBlock& tracked(BlockId block) const;
    /// A block that only slices keep has passed to the holder of the oldest.
    virtual void on_inherit(BlockId /*block*/) {}

private:
    static constexpr std::uint32_t nobody = UINT32_MAX;

    // The slices of one block form a list, oldest first.
    struct Sharing {
        BlockId backing{};                  // Of a slice.
        std::uint32_t next_slice = nobody;  // Of a slice: the next. Of a backing block: the first.
        bool is_slice = false;
        bool orphan = false;
    };

    [[nodiscard]] const detail::Ledger& ledger(Resource resource) const {
        return ledgers_[static_cast<std::size_t>(resource)];
    }
    detail::Ledger& ledger(Resource resource) { return ledgers_[static_cast<std::size_t>(resource)]; }
    Sharing& sharing(BlockId block);
    std::uint32_t& link_to(std::uint32_t slice, BlockId backing);
    PBUFKIT_SIDE_PATH void pass_to_oldest_slice(BlockId backing);

    std::array<detail::Ledger, detail::most_resources> ledgers_;
    std::array<std::vector<Sharing>, detail::most_resources> sharing_;
    std::chrono::nanoseconds now_{};
    std::uint64_t origin_ = 0;
    Flow flow_{};
};

}  // namespace pbufkit
