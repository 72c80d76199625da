#include "analysis/lazy_observer.hpp"

#include <bit>

namespace pbufkit::app {
namespace {

/// `flow != Flow{}` with one branch in place of four, as it is asked at every hold.
bool is_known(const Flow& flow) {
    const auto [high, low] = std::bit_cast<std::array<std::uint64_t, 2>>(flow.remote_address6);
    return (high | low | flow.remote_address | flow.remote_port | flow.local_port | flow.protocol) != 0;
}

}  // namespace

void LazyObserver::pass_on(Note& note) {
    --noted_;
    recorder_.add_block({Resource::pbuf_pool, std::exchange(note.slot, vacant)}, 1, note.holder,
                        note.occasion);
}

void LazyObserver::catch_up() {
    for (; listed_ != nullptr; listed_ = listed_->next) {
        listed_->is_listed = false;
        if (listed_->slot != vacant) pass_on(*listed_);
    }
}

void LazyObserver::on_allocate(BlockId block, std::size_t amount, Holder holder) {
    Note& note = place_of(block);
    if (block.resource != Resource::pbuf_pool || !is_below_peak() || note.slot != vacant) {
        if (block.resource == Resource::pbuf_pool) catch_up();
        return recorder_.on_allocate(block, amount, holder);
    }
    ++noted_;
    note.occasion = recorder_.occasion();
    note.slot = block.index;
    note.holder = holder;
    if (note.is_listed) return;
    note.is_listed = true;
    note.next = std::exchange(listed_, &note);
}

void LazyObserver::on_hold(BlockId block, Holder holder, const Flow& flow) {
    if (!is_noted(block)) return recorder_.on_hold(block, holder, flow);
    Note& note = place_of(block);
    note.holder = holder;
    if (&flow != &detail::unknown_flow && is_known(flow)) note.occasion.flow = flow;
}

void LazyObserver::on_release(BlockId block) {
    if (!is_noted(block)) return recorder_.on_release(block);
    place_of(block).slot = vacant;
    --noted_;
}

void LazyObserver::on_site(BlockId block, Origin site) {
    if (is_noted(block)) pass_on(place_of(block));
    recorder_.on_site(block, site);
}

void LazyObserver::on_share(BlockId slice, BlockId backing) {
    if (is_noted(backing)) pass_on(place_of(backing));
    recorder_.on_share(slice, backing);
}

void LazyObserver::on_shortage(Resource resource, Shortage shortage) {
    catch_up();
    recorder_.on_shortage(resource, shortage);
}

}  // namespace pbufkit::app
