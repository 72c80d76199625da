#pragma once

#include "pbufkit/stack/detail/link/neighbour_cache.hpp"
#include "pbufkit/stack/detail/piece.hpp"

namespace pbufkit::detail {

/// Joins IPv4 fragments. They stay in the buffers in which they arrived.
class Reassembly : Pinned {
public:
    static constexpr std::size_t storage_size(const ReassemblyConfig& config) {
        return ObjectPool<Datagram>::storage_size(config.datagrams) +
               ObjectPool<Piece>::storage_size(config.fragments);
    }

    Reassembly(Context& context, Arp& arp, Carver& storage);

    /// Takes a fragment's payload. If that completes a datagram, `payload` and `arrival` become the whole.
    PBUFKIT_SIDE_PATH Verdict add(Packet& payload, Arrival& arrival);

    void advance();
    [[nodiscard]] Time next_deadline() const { return oldest_ != nullptr ? oldest_->expires : never; }
    /// Throws away the oldest datagram other than the one being added to, if there is one.
    bool evict_oldest(Resource wanted);
    void clear();

private:
    struct Datagram {
        Arrival arrival;
        Time expires{};
        Datagram* newer = nullptr;
        Piece* pieces = nullptr;
        std::uint32_t received = 0;
        std::uint32_t length = UINT32_MAX;  // Unknown until the last fragment.
    };

    Datagram* find_or_start(const Arrival& arrival);
    static Verdict judge(const Datagram& datagram, std::uint32_t begin, std::uint32_t end, bool is_last);
    Verdict keep(Datagram& datagram, Packet&& payload, std::uint32_t position);
    Packet join(Datagram& datagram, Packet&& last, std::uint32_t position);
    Packet take_first(Datagram& datagram);
    std::size_t discard(Datagram& datagram);

    Context& context_;
    Arp& arp_;
    ObjectPool<Datagram> datagrams_;
    ObjectPool<Piece> pieces_;
    Datagram* oldest_ = nullptr;
    const Datagram* current_ = nullptr;
    std::size_t buffers_ = 0;
};

}  // namespace pbufkit::detail
