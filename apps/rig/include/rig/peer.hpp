#pragma once

#include "boards/any_heap.hpp"
#include "capture/conversation.hpp"
#include "pbufkit/mem/tlsf_heap.hpp"
#include "pbufkit/stack/stack.hpp"

namespace pbufkit::app {

/// The memory of all peers. They have plenty, so that every shortage is the device's.
class PeerMemory {
public:
    Store& store() { return store_; }

private:
    static constexpr StoreConfig config{.pool_size = 1, .descriptors = 16384};

    StoredHeap<TlsfHeap> heap_{{.size = std::size_t{256} << 20U}};
    Storage storage_{Store::storage_size(config)};
    Store store_{heap_.ref(), storage_.bytes(), config};
};

/// A real TCP for one connection, with the segment size, window and options of a captured peer. It deals in
/// bare segments, so its own stack needs none of the peer's addresses.
class Peer final : private Link {
public:
    class Owner : public TcpHandler {
    public:
        /// Its ports and its checksum are yet to be put right.
        virtual void on_segment(std::span<std::byte> segment) = 0;

    protected:
        ~Owner() = default;
    };

    /// Connects or listens. Its clock, which decides its first sequence number, is `ahead` of the run's.
    Peer(Store& store, const Conversation& conversation, Owner& owner, Time now, Time ahead);

    void receive(wire::Bytes segment, Time now);
    /// Call it after any use of the connection outside its handler, too.
    void advance(Time now);
    [[nodiscard]] Time next_deadline() const;

private:
    Peer(Store& store, const StackConfig& config, Owner& owner, Time ahead);
    void transmit(Packet&& frame) override;
    void input(std::uint16_t ethertype, std::span<std::byte> headers, wire::Bytes rest);
    void answer_arp();

    Owner& owner_;
    Time ahead_;
    Storage storage_;
    Stack stack_;
    std::vector<std::byte> sent_;
    std::uint16_t port_;
    bool awaits_arp_ = false;
};

}  // namespace pbufkit::app
