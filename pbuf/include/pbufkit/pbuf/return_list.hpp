#pragma once

#include "pbufkit/mem/locked.hpp"
#include "pbufkit/pbuf/packet.hpp"

namespace pbufkit {

/// Lets another thread or an interrupt give packets back to a store's owner. The lock covers only a few
/// links, never a heap walk, and the list needs no memory: it is the packets' own chains, joined.
template <Lock L>
class ReturnList {
public:
    /// From any context. All packets must come from one store; others stay with the caller.
    Status release(Packet&& packet) {
        const detail::Guard<L> guard(lock_);
        return returned_.prepend(std::move(packet));
    }

    /// From the store's own context: frees what has come back.
    void drain() { const Packet freed_outside_the_lock = take_all(); }

private:
    Packet take_all() {
        const detail::Guard<L> guard(lock_);
        return std::move(returned_);
    }

    L lock_;
    Packet returned_;
};

}  // namespace pbufkit
