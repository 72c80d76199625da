// Watching memory from outside. Holder, age and origin live in the observer, never in the layout, so a run
// that is watched has the same bytes as one that is not.
#pragma once

#include "pbufkit/mem/holder.hpp"
#include "pbufkit/mem/misuse.hpp"

namespace pbufkit {

struct BlockId {
    Resource resource = Resource::heap;
    std::uint32_t index =
        0;  ///< A slot's number, or a heap block's offset. Heap blocks lie 16 or more apart.

    friend bool operator==(const BlockId&, const BlockId&) = default;
};

enum class Shortage : std::uint8_t {
    exhausted,    ///< The heap or pool had nothing to give.
    over_budget,  ///< It had, but that was kept for others.
    evicted,      ///< Something that can be sent again was thrown away to make room.
};

const char* name(Shortage shortage);

/// Override what you need. Calls come from the context that owns the store.
class Observer {
public:
    /// Asked before each allocation. Returning false makes it fail, which is how tests inject faults.
    virtual bool permit(Resource /*resource*/) { return true; }
    /// `amount` is the footprint in bytes for the heap, and 1 for pools.
    virtual void on_allocate(BlockId /*block*/, std::size_t /*amount*/, Holder /*holder*/) {}
    /// Follows `on_allocate` of a block for `Holder::application`, with the line that asked for it.
    virtual void on_site(BlockId /*block*/, Origin /*site*/) {}
    virtual void on_resize(BlockId /*block*/, std::size_t /*amount*/) {}
    virtual void on_release(BlockId /*block*/) {}
    /// An unknown `flow` leaves the block's flow as it was.
    virtual void on_hold(BlockId /*block*/, Holder /*holder*/, const Flow& /*flow*/) {}
    /// The descriptor `slice` now refers to the bytes of `backing`.
    virtual void on_share(BlockId /*slice*/, BlockId /*backing*/) {}
    /// The packet that allocated `backing` has let go of it, and only slices keep it.
    virtual void on_orphan(BlockId /*backing*/) {}
    virtual void on_shortage(Resource /*resource*/, Shortage /*shortage*/) {}
    /// A connection begins or ends being held below its configured sizes for want of `resource`: its window
    /// by the pool, or its send queue by the heap or the TCP segments. Nothing has failed, but it may be
    /// slower.
    virtual void on_throttle(Resource /*resource*/, bool /*begins*/) {}

protected:
    ~Observer() = default;  // Not virtual, which would pull operator delete into firmware.
};

namespace detail {

/// Firmware that never observes can define PBUFKIT_NO_OBSERVERS, for the library and for itself. Observers
/// are then ignored, and the code that would call them is left out.
constexpr bool is_watching([[maybe_unused]] const Observer* observer) {
#ifdef PBUFKIT_NO_OBSERVERS
    return false;
#else
    return __builtin_expect(static_cast<long>(observer != nullptr), 0) != 0;
#endif
}

}  // namespace detail

}  // namespace pbufkit
