#pragma once

#include "analysis/recorder.hpp"

namespace pbufkit::app {

/// Stands between a board and a recorder that keeps no timeline or history. Most pool buffers come and go
/// with no failure or new peak between, and leave no trace in the report. So a buffer is only noted here, and
/// the recorder hears of it once something depends on it.
///
/// The recorder then lists its blocks in another order.
class LazyObserver final : public Observer {
public:
    explicit LazyObserver(Recorder& recorder) : recorder_(recorder) {}

    /// Call this before asking the recorder about the pool.
    void catch_up();

    void on_allocate(BlockId block, std::size_t amount, Holder holder) override;
    void on_hold(BlockId block, Holder holder, const Flow& flow) override;
    void on_release(BlockId block) override;
    void on_site(BlockId block, Origin site) override;
    void on_share(BlockId slice, BlockId backing) override;
    void on_shortage(Resource resource, Shortage shortage) override;
    // The first is only for heap blocks, and the second follows `on_share`.
    void on_resize(BlockId block, std::size_t amount) override { recorder_.on_resize(block, amount); }
    void on_orphan(BlockId backing) override { recorder_.on_orphan(backing); }
    void on_throttle(Resource resource, bool begins) override { recorder_.on_throttle(resource, begins); }

private:
    static constexpr std::uint32_t vacant = UINT32_MAX;

    struct Note {
        Recorder::Occasion occasion;
        std::uint32_t slot = vacant;
        Holder holder{};
        bool is_listed = false;
        Note* next = nullptr;
    };

    Note& place_of(BlockId block) { return notes_[block.index % notes_.size()]; }
    bool is_noted(BlockId block) {
        return block.resource == Resource::pbuf_pool && place_of(block).slot == block.index;
    }
    [[nodiscard]] bool is_below_peak() const {
        return recorder_.used(Resource::pbuf_pool) + noted_ < recorder_.peak(Resource::pbuf_pool);
    }
    void pass_on(Note& note);

    Recorder& recorder_;
    std::array<Note, 256> notes_{};  // By slot. When two buffers want one place, the recorder catches up.
    Note* listed_ = nullptr;         // Those used since the last `catch_up`, which need look at no others.
    std::size_t noted_ = 0;
};

}  // namespace pbufkit::app
