#include "model/model_memory.hpp"

#include "options/static_ram.hpp"

namespace pbufkit::app::lwip {

ModelMemory::ModelMemory(const Options& options, const Target& target, Recorder* recorder)
    : layout_({target.heap_size, target.alignment}), recorder_(recorder) {
    for (const auto& [resource, option] : sized_options) {
        const bool is_limited = resource == Resource::heap
                                    ? options.has_own_heap()
                                    : options.has_own_pools() || resource == Resource::fragments;
        capacity_[resource] = is_limited ? options.require(option) : SIZE_MAX;
        if (!options.has_own_pools()) size_on_heap_[resource] = element_size(options, option);
        if (resource == Resource::pbuf_pool && target.rx_buffers != 0) {
            capacity_[resource] = target.rx_buffers;
            size_on_heap_[resource] = 0;
        }
        if (recorder != nullptr)
            recorder->set_capacity(resource, capacity_[resource] == SIZE_MAX ? 0 : capacity_[resource]);
    }
    if (recorder != nullptr) {
        recorder->set_hole_finder([this, size = target.heap_size] { return layout_.largest_hole(size); });
    }
}

std::uint32_t ModelMemory::take_slot(Resource resource) {
    std::vector<std::uint32_t>& free = free_slots_[resource];
    if (free.empty()) return detail::u32(used_[resource]);
    const std::uint32_t slot = free.back();
    free.pop_back();
    return slot;
}

/// `reach` is the capacity that this allocation needs.
void ModelMemory::count(const Live& block, Holder holder, std::size_t reach) {
    const Resource resource = block.id.resource;
    used_[resource] += block.amount;
    peaks_.max[resource] = std::max(peaks_.max[resource], used_[resource]);
    peaks_.need[resource] = std::max(peaks_.need[resource], reach);
    if (block.flow.protocol == wire::protocol::tcp) {
        const std::size_t held = by_connection_[block.flow][resource] += block.amount;
        peaks_.one_connection[resource] = std::max(peaks_.one_connection[resource], held);
    }
    if (recorder_ == nullptr) return;
    if (reach > capacity_[resource]) recorder_->on_shortage(resource, Shortage::exhausted);
    recorder_->on_allocate(block.id, block.amount, holder);
}

void ModelMemory::uncount(const Live& block) {
    used_[block.id.resource] -= block.amount;
    if (const auto held = by_connection_.find(block.flow); held != by_connection_.end()) {
        held->second[block.id.resource] -= block.amount;
        if (held->second == ByResource<std::size_t>{}) by_connection_.erase(held);
    }
    if (recorder_ != nullptr) recorder_->on_release(block.id);
}

void ModelMemory::allocate(BlockName name, Resource resource, Holder holder, std::size_t size,
                           const Flow& flow) {
    const bool is_control_block = resource == Resource::tcp_pcb;
    if (is_control_block && used_[resource] >= capacity_[resource] && !time_wait_.empty()) {
        release(*time_wait_.begin());
    }
    Live block{.id = {resource, 0}, .amount = 1, .flow = flow};
    if (const std::size_t bytes = resource == Resource::heap ? size : size_on_heap_[resource]; bytes != 0) {
        block.on_heap = layout_.allocate(bytes);
        count({id_of(block.on_heap), block.on_heap.size, {}, flow}, holder,
              block.on_heap.offset + block.on_heap.size);
    }
    if (resource != Resource::heap) {
        block.id.index = take_slot(resource);
        count(block, holder, used_[resource] + 1 - (is_control_block ? time_wait_.size() : 0));
    }
    live_.emplace(name, block);
}

void ModelMemory::hold(BlockName name, Holder holder) {
    const auto found = live_.find(name);
    if (found == live_.end()) return;
    const Live& block = found->second;
    if (holder == Holder::tcp_time_wait) time_wait_.insert(name);
    if (recorder_ == nullptr) return;
    if (block.on_heap.used) {
        recorder_->on_hold(id_of(block.on_heap), holder, {});
    }
    if (block.id.resource != Resource::heap) recorder_->on_hold(block.id, holder, {});
}

void ModelMemory::release(BlockName name) {
    const auto found = live_.find(name);
    if (found == live_.end()) return;
    const Live& block = found->second;
    if (block.on_heap.used) {
        layout_.free(block.on_heap);
        uncount({id_of(block.on_heap), block.on_heap.size, {}, block.flow});
    }
    if (block.id.resource != Resource::heap) {
        free_slots_[block.id.resource].push_back(block.id.index);
        uncount(block);
    }
    if (block.id.resource == Resource::tcp_pcb) time_wait_.erase(name);
    live_.erase(found);
}

}  // namespace pbufkit::app::lwip
