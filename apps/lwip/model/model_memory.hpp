#pragma once

#include <unordered_map>

#include "analysis/heap_layout.hpp"
#include "analysis/recorder.hpp"
#include "model/script.hpp"
#include "model/target.hpp"
#include "support/flow_cache.hpp"

namespace pbufkit::app::lwip {

template <class T>
class ByResource {
public:
    T& operator[](Resource resource) { return values_[static_cast<std::size_t>(resource)]; }
    const T& operator[](Resource resource) const { return values_[static_cast<std::size_t>(resource)]; }
    friend bool operator==(const ByResource&, const ByResource&) = default;

private:
    std::array<T, detail::resource_count> values_{};
};

/// The option that sets a resource's capacity. `references` are `PBUF` elements, and `fragments` the pool
/// buffers that reassembly holds.
inline constexpr std::array<std::pair<Resource, std::string_view>, 7> sized_options{{
    {memp::heap.resource.value(), memp::heap.option},
    {memp::pbuf_pool.resource.value(), memp::pbuf_pool.option},
    {memp::tcp_seg.resource.value(), memp::tcp_seg.option},
    {memp::tcp_pcb.resource.value(), memp::tcp_pcb.option},
    {memp::pbuf.resource.value(), memp::pbuf.option},
    {memp::reassdata.resource.value(), memp::reassdata.option},
    {Resource::fragments, "IP_REASS_MAX_PBUFS"},
}};

struct Peaks {
    ByResource<std::size_t> max;             ///< lwIP's own statistic.
    ByResource<std::size_t> need;            ///< The same, but with the heap's holes and without TIME_WAIT.
    ByResource<std::size_t> one_connection;  ///< The most that any one held.
};

/// lwIP's heap and pools under one bound. Nothing fails here, since the capture shows what went on; going
/// past the configured capacity is reported as a shortage.
class ModelMemory {
public:
    /// `recorder` may be null.
    ModelMemory(const Options& options, const Target& target, Recorder* recorder);

    void allocate(BlockName name, Resource resource, Holder holder, std::size_t size, const Flow& flow);
    void hold(BlockName name, Holder holder);
    void release(BlockName name);

    [[nodiscard]] bool has(BlockName name) const { return live_.contains(name); }
    [[nodiscard]] bool has_room(Resource resource, std::size_t amount) const {
        return used_[resource] + amount <= capacity_[resource];
    }
    [[nodiscard]] const Peaks& peaks() const { return peaks_; }

private:
    struct Live {
        BlockId id;
        std::size_t amount = 0;
        Block on_heap{};
        Flow flow;
    };

    [[nodiscard]] BlockId id_of(const Block& block) const {
        return {Resource::heap, detail::u32(block.offset + layout_.header())};
    }
    std::uint32_t take_slot(Resource resource);
    void count(const Live& block, Holder holder, std::size_t reach);
    void uncount(const Live& block);

    HeapLayout layout_;
    Recorder* recorder_;
    ByResource<std::size_t> capacity_;
    ByResource<std::size_t> size_on_heap_;  // Of pool elements, with MEMP_MEM_MALLOC.
    ByResource<std::size_t> used_;
    ByResource<std::vector<std::uint32_t>> free_slots_;
    std::unordered_map<BlockName, Live> live_;
    std::unordered_map<Flow, ByResource<std::size_t>, FlowHash> by_connection_;
    std::set<BlockName> time_wait_;  // Names rise with time, so the first is the oldest.
    Peaks peaks_;
};

}  // namespace pbufkit::app::lwip
