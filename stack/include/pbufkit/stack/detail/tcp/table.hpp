#pragma once

#include "pbufkit/stack/detail/tcp/tcb.hpp"

namespace pbufkit::detail {

/// All control blocks: hashed by flow, and in a binary heap by their next deadline, so that neither a segment
/// nor a timer costs more when there are many connections.
class TcpTable {
public:
    static constexpr std::size_t storage_size(std::size_t count) {
        return ObjectPool<Tcb>::storage_size(count) + Carver::array_size<Tcb*>(std::bit_ceil(count)) +
               Carver::array_size<Tcb*>(count);
    }

    TcpTable(Carver& storage, std::size_t count, Observer* observer, std::uint32_t seed);

    /// Null, and one failure, if the table is full.
    Tcb* add(TcpContext& tcp, const Path& flow, TcpHandler& handler);
    void remove(Tcb& tcb);
    /// Passes over connections that have ended.
    [[nodiscard]] Tcb* find(const Path& flow);

    /// Whether that connection is still there for its handler. The pointer may be stale.
    [[nodiscard]] bool has(const TcpConnection* connection, std::uint32_t serial) const;

    [[nodiscard]] bool full() const { return pool_.available() == 0; }
    /// In no order. Adding, removing or scheduling a block invalidates it.
    [[nodiscard]] std::span<Tcb* const> all() const { return queue_.first(size_); }
    void hold(const Tcb& tcb, Holder holder) const { pool_.hold(&tcb, holder, tcb.flow); }

    PBUFKIT_RARE void schedule(Tcb& tcb, Time deadline);
    [[nodiscard]] Time next_deadline() const { return size_ == 0 ? never : queue_[0]->times.queued_for; }
    [[nodiscard]] Tcb& next_due() const { return *queue_[0]; }

private:
    [[nodiscard]] Tcb*& bucket(const Path& flow) const;
    void place(Tcb& tcb, std::size_t index);
    void sift(Tcb& tcb);

    ObjectPool<Tcb> pool_;
    std::span<Tcb*> buckets_;
    std::span<Tcb*> queue_;
    Tcb* last_found_ = nullptr;  // Segments come in trains.
    std::size_t size_ = 0;
    std::uint32_t seed_;
    std::uint32_t added_ = 0;
};

}  // namespace pbufkit::detail
