#pragma once

#include <vector>

#include "pbufkit/mem/holder.hpp"

namespace pbufkit::app {

struct FlowHash {
    std::size_t operator()(const Flow& flow) const {
        const std::uint64_t key = std::uint64_t{flow.remote_address} << 32U |
                                  std::uint32_t{flow.local_port} << 16U | flow.remote_port;
        const std::uint64_t mixed = (key + flow.protocol) * 0x9E3779B97F4A7C15U;
        return (mixed ^ mixed >> 32U) * 0x9E3779B97F4A7C15U >> 32U;
    }
};

/// A value for each flow in fixed memory. A flow may displace another, which is then forgotten.
template <class T>
class FlowCache {
public:
    T* find(const Flow& flow) {
        Entry& entry = slot(flow);
        return entry.flow == flow ? &entry.value : nullptr;
    }
    void put(const Flow& flow, const T& value) { slot(flow) = {flow, value}; }

private:
    struct Entry {
        Flow flow;
        T value{};
    };

    Entry& slot(const Flow& flow) { return entries_[FlowHash{}(flow) % entries_.size()]; }

    std::vector<Entry> entries_ = std::vector<Entry>(32768);
};

}  // namespace pbufkit::app
