#pragma once

#include <new>

#include "pbufkit/detail/carver.hpp"
#include "pbufkit/detail/observed_pool.hpp"
#include "pbufkit/stack/detail/policy/memory_policy.hpp"

namespace pbufkit::detail {

/// An observed pool of one type.
template <class T>
class ObjectPool : public ObservedPool {
public:
    static constexpr std::size_t storage_size(std::size_t count) { return Pool::storage_size(config(count)); }

    ObjectPool(Carver& storage, std::size_t count, Resource resource, Observer* observer)
        : ObservedPool(storage, config(count), resource, observer) {}

    /// Null, and one failure, if the pool is empty.
    template <class... Args>
    T* make(Holder holder, Args&... args) {
        std::byte* slot = try_take(holder);
        return slot != nullptr ? new (slot) T(args...) : nullptr;
    }

    void destroy(T* object) {
        object->~T();
        give(object);
    }

    [[nodiscard]] std::size_t available() const { return pool().available(); }

private:
    static constexpr Pool::Config config(std::size_t count) { return {sizeof(T), count, alignof(T)}; }
};

/// Part of a datagram or byte stream, in a list by rising position.
struct Piece {
    Packet data;
    Piece* next = nullptr;
    std::uint32_t position = 0;
    Charge charge;  ///< As paid, so that exactly this is refunded.

    /// Takes the packet, and goes in front of the piece that `link` points to.
    void insert(Piece*& link, Packet& packet, std::uint32_t at, const Charge& paid) {
        data = std::move(packet);
        next = std::exchange(link, this);
        position = at;
        charge = paid;
    }
    [[nodiscard]] std::uint32_t end() const { return position + u32(data.size()); }
};

/// Unlinks and frees the piece that `link` points to, and refunds it.
void free_piece(Piece*& link, ObjectPool<Piece>& pool, MemoryPolicy& policy);

}  // namespace pbufkit::detail
