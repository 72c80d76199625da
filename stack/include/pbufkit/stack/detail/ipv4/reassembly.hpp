#pragma once

#include "pbufkit/stack/detail/context.hpp"
#include "pbufkit/stack/detail/piece.hpp"
#include "pbufkit/stack/wire/ipv4.hpp"

namespace pbufkit::detail {

/// A received packet's header, once that has been taken off.
struct Ipv4Arrival {
    wire::Ipv4Header ip;
    bool checksum_verified = false;  ///< The transport's.
    bool is_link_broadcast = false;  ///< Or multicast.
    /// The first `ip.size` are the header as it came, which an ICMP error quotes.
    std::array<std::byte, wire::Ipv4Header::max_size> bytes;
};

/// Joins IPv4 fragments. They stay in the buffers in which they arrived.
class Reassembly final : Evictable, Pinned {
public:
    static constexpr std::size_t storage_size(const ReassemblyConfig& config) {
        return ObjectPool<Datagram>::storage_size(config.datagrams) +
               ObjectPool<Piece>::storage_size(config.fragments);
    }

    Reassembly(Context& context, Carver& storage);

    /// Takes a fragment's payload. If that completes a datagram, `payload` and `arrival` become the whole.
    PBUFKIT_SIDE_PATH Verdict add(Packet& payload, Ipv4Arrival& arrival);

    [[nodiscard]] Time next_deadline() const { return oldest_ != nullptr ? oldest_->expires : never; }
    /// Gives up the datagram whose deadline has come. Gives its first fragment, if that came, and its header.
    Packet expire_oldest(Ipv4Arrival& arrival);
    void clear();

private:
    struct Datagram {
        Ipv4Arrival arrival;
        Time expires{};
        Datagram* newer = nullptr;
        Piece* pieces = nullptr;
        std::uint32_t received = 0;
        std::uint32_t length = UINT32_MAX;  // Unknown until the last fragment.
    };

    Datagram* find_or_start(const Ipv4Arrival& arrival);
    static Verdict check_place(const Datagram& datagram, std::uint32_t begin, std::uint32_t end,
                               bool is_last);
    Verdict keep(Datagram& datagram, Packet&& payload, std::uint32_t position);
    Packet complete(Datagram& datagram, Packet&& last, std::uint32_t position);
    Packet take_first(Datagram& datagram);
    std::size_t discard(Datagram& datagram);
    /// Throws away the oldest datagram other than the one being added to, if there is one.
    bool evict_oldest(Resource wanted);
    bool evict_one() override { return evict_oldest(Resource::pbuf_pool); }

    Context& context_;
    ObjectPool<Datagram> datagrams_;
    ObjectPool<Piece> pieces_;
    Datagram* oldest_ = nullptr;
    const Datagram* current_ = nullptr;
    std::size_t buffers_ = 0;
};

}  // namespace pbufkit::detail
