// Who holds a resource. It is worked out from a plain list of blocks, so any source of evidence can make one:
// a run that was watched, a model, or a device's memory.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "pbufkit/mem/tracker.hpp"
#include "pbufkit/stack/time.hpp"

namespace pbufkit::app {

struct FlowShare {
    Flow flow;
    std::size_t amount = 0;
};

struct SiteShare {
    std::string site;
    std::size_t amount = 0;
};

struct HolderShare {
    Holder holder = Holder::application;
    std::size_t amount = 0;
    Time oldest{};                   ///< The age of its oldest block.
    std::uint64_t oldest_frame = 0;  ///< The frame for which that was allocated.
    std::size_t flow_count = 0;
    std::vector<FlowShare> flows{};  ///< The largest few.
    std::vector<SiteShare> sites{};  ///< Of the application's blocks. Largest first.
};

struct ResourceWords {
    std::string name;     ///< "pbuf_pool"
    std::string phrase;   ///< "the pbuf pool"
    std::string unit;     ///< "buffer"
    std::string setting;  ///< That gives its capacity: a flag without its dashes, or an option of lwIP.
};

/// One resource at one moment.
struct Snapshot {
    Resource resource = Resource::heap;
    std::uint64_t frame = 0;
    Time time{};
    std::size_t used = 0;
    std::size_t capacity = 0;
    std::size_t largest_hole = 0;        ///< Of the heap.
    std::vector<HolderShare> holders{};  ///< Largest first.
    std::vector<FlowShare> flows{};      ///< Only of a jam: every flow, whatever its holders. Largest first.
    std::shared_ptr<const ResourceWords> words{};  ///< Null for a resource of our own stack.
};

/// "FILE:LINE", where the application got a block that it holds. Otherwise it is empty.
std::string site_of(const TrackedBlock& block);

/// For `Snapshot::holders`. Ages count back from `now`.
std::vector<HolderShare> group_by_holder(std::vector<TrackedBlock> blocks, Time now);
/// For `Snapshot::flows`.
std::vector<FlowShare> group_by_flow(std::vector<TrackedBlock> blocks);

}  // namespace pbufkit::app
