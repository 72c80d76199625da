// Where packets come from: a pool of buffers, a heap, and descriptors for bytes that lie elsewhere.
#pragma once

#include "pbufkit/pbuf/packet.hpp"

namespace pbufkit {

/// lwIP's layers: room for the headers below. A store rounds headroom up to its alignment.
namespace headroom {
inline constexpr std::size_t raw = 0;
inline constexpr std::size_t link = 14;
inline constexpr std::size_t ip = 34;
inline constexpr std::size_t transport = 54;
}  // namespace headroom

/// A store belongs to the first thread or interrupt that allocates from it, and must outlive its packets.
/// Both are asserted. Other contexts use a `ReturnList`.
class Store : private detail::SegmentStore {
public:
    using Config = StoreConfig;

    /// Bytes that belong to somebody else until `release` is called, such as a DMA buffer.
    struct External {
        std::span<std::byte> buffer;
        std::size_t headroom = 0;
        std::size_t length = 0;
        void (*release)(void* context) = nullptr;  ///< Runs when the last packet or slice lets go.
        void* context = nullptr;
    };

    using SegmentStore::storage_size;

    /// A pool for which `storage` has no room has capacity 0, and `status` says so.
    Store(HeapRef heap, std::span<std::byte> storage, const Config& config, Observer* observer = nullptr)
        : SegmentStore(heap, detail::Carver(storage), config, observer) {}

    /// Says why the store cannot work as configured: `bad_alignment`, `bad_size` for `pool_bufsize`,
    /// `storage_too_small`, `no_heap` or `no_references`. The storage itself may have any address.
    using SegmentStore::status;

    /// Makes the next context that allocates or frees the owner, as when `main` has filled a ring for a task.
    using SegmentStore::hand_over;

    /// A chain of pool buffers, all or none, with the headroom in the first. lwIP's `PBUF_POOL`.
    PBUFKIT_FAST_PATH Result<Packet> allocate_pool(std::size_t length, std::size_t headroom = headroom::raw,
                                                   Holder holder = Holder::application,
                                                   Caller caller = Caller::here()) {
        detail::Segment* buffer = try_buffer(headroom, length);
        if (buffer == nullptr) [[unlikely]] {
            const Result<detail::Segment*> chain = make_buffers(headroom, length, holder, caller);
            if (!chain) return chain.error();
            buffer = *chain;
        }
        return Packet(this, buffer, reinterpret_cast<std::byte*>(buffer) + prefix(), length);
    }

    /// For a driver that learns a frame's length only by reading it. Fills `buffers` with the payload areas
    /// that the next `allocate_pool(length)` will chain, and says how many there are. Read into them, then
    /// allocate, with no other use of the store between: only the buffers that were filled are ever counted.
    std::size_t preview_pool(std::span<std::span<std::byte>> buffers);

    /// One heap block of at most 65,535 bytes with its headroom. lwIP's `PBUF_RAM`.
    PBUFKIT_FAST_PATH Result<Packet> allocate_heap(std::size_t length, std::size_t headroom = headroom::raw,
                                                   Holder holder = Holder::application,
                                                   Caller caller = Caller::here()) {
        std::byte* bytes = nullptr;
        Error error;
        detail::Segment* block = make_heap_segment(headroom, length, bytes, error, holder, caller);
        if (block == nullptr) return error;
        return Packet(this, block, bytes, length);
    }

    Result<Packet> allocate(Place place, std::size_t length, std::size_t headroom = headroom::raw,
                            Holder holder = Holder::application, Caller caller = Caller::here());
    /// Allocates and fills in one step.
    Result<Packet> copy_of(std::span<const std::byte> bytes, Place place,
                           std::size_t headroom = headroom::raw, Holder holder = Holder::application,
                           Caller caller = Caller::here());

    /// A packet over bytes that never change and outlive it. lwIP's `PBUF_ROM`.
    Result<Packet> reference(std::span<const std::byte> bytes, Holder holder = Holder::application,
                             Caller caller = Caller::here());
    /// A packet over bytes that are only lent for the current call. Queues refuse it. lwIP's `PBUF_REF`.
    Result<Packet> borrow(std::span<const std::byte> bytes, Holder holder = Holder::application,
                          Caller caller = Caller::here());
    /// A writable packet over outside bytes. If this fails, `release` is not called.
    Result<Packet> adopt(const External& external, Holder holder = Holder::application,
                         Caller caller = Caller::here());

    [[nodiscard]] bool owns(const Packet& packet) const { return packet.store_ == this; }

    /// The payload bytes of one pool buffer.
    using SegmentStore::buffer_size;
    using SegmentStore::heap;
    using SegmentStore::observer;
    [[nodiscard]] const Pool& pool() const { return buffers().pool(); }
    [[nodiscard]] const Pool& descriptor_pool() const { return descriptors().pool(); }
    [[nodiscard]] const Pool& reference_pool() const { return references().pool(); }

    /// Replaces a packet that `is_borrowed` with a copy, so that it can be kept. Any other stays as it is.
    Status copy_if_borrowed(Packet& packet, Place place, Holder holder = Holder::application) const {
        return copy_if_borrowed_ != nullptr ? copy_if_borrowed_(packet, place, holder) : Status{};
    }

private:
    /// Set by `borrow`, so that firmware which never borrows does not link the copying.
    Status (*copy_if_borrowed_)(Packet&, Place, Holder) = nullptr;

    friend class Packet;

    Result<Packet> refer_to(const External& external, detail::Kind kind, Holder holder, Caller caller);
};

}  // namespace pbufkit
