#pragma once

#include <list>

#include "model/script.hpp"
#include "model/target.hpp"

namespace pbufkit::app::lwip {

/// lwIP's reassembly for one address family, under some of the bounds.
class ReassemblyModel {
public:
    /// With `obeys_limits` it evicts as the options demand. Without, it shows what they would have to allow.
    ReassemblyModel(Script& script, const Target& target, Bounds bounds, bool obeys_limits, Time age)
        : script_(script), target_(target), bounds_(bounds), obeys_limits_(obeys_limits), age_(age) {}

    struct Whole {
        std::size_t length = 0;
        Flow flow;
        std::vector<BlockName> buffers{};
    };

    /// If the fragment completes a datagram, the caller must release its buffers.
    std::optional<Whole> add(StepId step, const netif::Headers& headers);
    void expire();

private:
    using Key = std::tuple<Ipv6Address, Ipv6Address, std::uint32_t, std::uint8_t>;

    struct Datagram {
        Key key;
        Time expires{};
        BlockName record = 0;
        Whole whole{.length = SIZE_MAX, .flow = {}};
        std::vector<BlockName> tokens{};  // One for each buffer, to count against IP_REASS_MAX_PBUFS.
        std::set<std::uint16_t> offsets{};
        std::size_t received = 0;
    };
    using Position = std::list<Datagram>::iterator;

    bool make_room(StepId step, const Key& key, std::size_t buffers);
    Whole remove(StepId step, Position datagram);
    void discard(StepId step, Position datagram);

    Script& script_;
    const Target& target_;
    Bounds bounds_;
    bool obeys_limits_;
    Time age_;
    std::list<Datagram> oldest_first_;
    std::map<Key, Position> by_key_;
    std::size_t buffers_ = 0;
};

}  // namespace pbufkit::app::lwip
