#include "rig/event_check.hpp"

namespace pbufkit::app {
namespace {

constexpr std::size_t closest_heap_blocks = 16;  // In bytes.

}  // namespace

EventCheck::EventCheck(const BoardConfig& config)
    : most_slots_(std::max({config.heap.size, SizeClassHeap::storage_size(config.heap.classes),
                            config.store.pool_size, config.store.descriptors, config.store.references,
                            config.stack.tcp.connections, config.stack.tcp.segments,
                            config.stack.reassembly.datagrams})) {}

EventCheck::Slot* EventCheck::slot_of(BlockId block) {
    const std::size_t index =
        block.resource == Resource::heap ? block.index / closest_heap_blocks : block.index;
    if (!is_known(block.resource) || index > most_slots_) return nullptr;
    std::vector<Slot>& slots = slots_[static_cast<std::size_t>(block.resource)];
    if (index >= slots.size()) slots.resize(index + 1);
    return &slots[index];
}

bool EventCheck::is_live(BlockId block) {
    const Slot* slot = slot_of(block);
    return slot != nullptr && slot->is_live;
}

bool EventCheck::accepts(const protocol::Judgement& event) {
    return verdicts_due_-- != 0 && static_cast<std::size_t>(event.verdict) < detail::verdict_count;
}

bool EventCheck::accepts(const protocol::Allocate& event) {
    Slot* slot = slot_of(event.block);
    if (slot == nullptr || event.holder > Holder::unknown) return false;
    if (event.block.resource == Resource::descriptors)
        backings_.resize(std::max<std::size_t>(backings_.size(), event.block.index + 1));
    return !std::exchange(slot->is_live, true);
}

bool EventCheck::accepts(const protocol::Declare& event) {
    most_slots_ = std::max(most_slots_, event.limit.capacity);
    return static_cast<std::size_t>(event.limit.resource) == declared_ &&
           ++declared_ <= detail::most_resources;
}

bool EventCheck::accepts(const protocol::Share& event) {
    if (event.slice.resource != Resource::descriptors || !is_live(event.slice) || !is_live(event.backing))
        return false;
    ++slot_of(event.backing)->slices;
    return !std::exchange(backings_[event.slice.index], event.backing);
}

bool EventCheck::accepts(const protocol::Release& event) {
    if (!is_live(event.block) || slot_of(event.block)->slices != 0) return false;
    slot_of(event.block)->is_live = false;
    if (event.block.resource != Resource::descriptors || declared_ != 0) return true;
    const std::optional<BlockId> backing = std::exchange(backings_[event.block.index], std::nullopt);
    if (backing) --slot_of(*backing)->slices;
    return backing.has_value();
}

}  // namespace pbufkit::app
