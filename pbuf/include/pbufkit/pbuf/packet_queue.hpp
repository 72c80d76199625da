#pragma once

#include "pbufkit/pbuf/packet.hpp"

namespace pbufkit {

struct NoNote {};

/// A first-in, first-out queue in the caller's array. It names itself as the holder of its packets and, given
/// a budget, charges each to it. A `Note` travels with each packet.
template <class Note = NoNote>
class PacketQueue : detail::Pinned {
public:
    struct Entry {
        Packet packet;
        [[no_unique_address]] Note note{};
        Charge charge;  ///< As paid, so that exactly this is refunded.
    };

    PacketQueue(std::span<Entry> entries, Holder holder, Budget* budget = nullptr)
        : entries_(entries), budget_(budget), holder_(holder) {}
    ~PacketQueue() { clear(); }

    [[nodiscard]] std::size_t size() const { return size_; }
    [[nodiscard]] bool empty() const { return size_ == 0; }
    [[nodiscard]] bool full() const { return size_ == entries_.size(); }
    /// The oldest entry of a queue that is not empty.
    [[nodiscard]] const Entry& front() const { return entries_[first_]; }

    /// Fails as `no_room`, `over_budget` or `borrowed`, and then leaves the packet with the caller.
    Status push(Packet&& packet, const Note& note = {}) {
        if (full()) return Error::no_room;
        if (packet.is_borrowed()) return Error::borrowed;
        const Charge charge = budget_ != nullptr ? packet.charge() : Charge{};
        if (budget_ != nullptr && !budget_->try_charge(charge)) return Error::over_budget;
        packet.hold(holder_);
        Entry& entry = entries_[wrap(first_ + size_++)];
        entry.packet = std::move(packet);
        entry.note = note;
        entry.charge = charge;
        return {};
    }

    /// The oldest packet, or one with no segments if the queue is empty.
    Packet pop() {
        if (empty()) return {};
        Entry& entry = entries_[first_];
        // Starting over when the queue drains keeps a lightly used array in the cache.
        first_ = --size_ == 0 ? 0 : wrap(first_ + 1);
        if (budget_ != nullptr) budget_->refund(entry.charge);
        return std::move(entry.packet);
    }

    void clear() {
        while (!empty()) pop();
    }

private:
    [[nodiscard]] std::size_t wrap(std::size_t index) const {
        return index < entries_.size() ? index : index - entries_.size();
    }

    std::span<Entry> entries_;
    std::size_t first_ = 0;
    std::size_t size_ = 0;
    Budget* budget_;
    Holder holder_;
};

}  // namespace pbufkit
