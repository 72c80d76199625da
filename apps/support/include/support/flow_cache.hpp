#pragma once

#include <vector>

#include "support/flow.hpp"

namespace pbufkit::app {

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
