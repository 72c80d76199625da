#pragma once

#include "pbufkit/stack/detail/context.hpp"
#include "pbufkit/stack/detail/piece.hpp"
#include "pbufkit/stack/wire/ipv6.hpp"

namespace pbufkit::detail {

/// A received packet's IP header, once that has been taken off.
struct ReceivedHeader {
    bool checksum_verified;  ///< The transport's.
    bool is_link_broadcast;  ///< Or multicast.
    FragmentPlace place;
    /// It starts with the header as it came, which an ICMP error quotes. An IPv6 fragment has its fragment
    /// header right behind that.
    std::array<std::byte, wire::Ipv4Header::max_size> bytes;

    [[nodiscard]] bool is_ipv6() const { return has_ipv6 && wire::get8(bytes.data()) >> 4U == 6; }
};

/// Joins the fragments of either family. They stay in the buffers in which they arrived.
class Reassembly final : Evictable, Pinned {
public:
    static constexpr std::size_t storage_size(const ReassemblyConfig& config) {
        return ObjectPool<Datagram>::storage_size(config.datagrams) +
               ObjectPool<Piece>::storage_size(config.fragments);
    }

    Reassembly(Context& context, Carver& storage);

    /// Takes a fragment's payload. If that completes a datagram, `payload` becomes the whole of it and
    /// `arrival` its first fragment's header. Otherwise a `handled` fragment leaves `payload` empty.
    Verdict add(Packet& payload, ReceivedHeader& arrival);

    [[nodiscard]] Time next_deadline() const { return oldest_ != nullptr ? oldest_->expires : never; }
    /// Gives up the datagram whose deadline has come. Gives its first fragment, if that came, and its header.
    Packet expire_oldest(ReceivedHeader& arrival);
    void clear();

private:
    struct Datagram {
        ReceivedHeader arrival;
        Time expires{};
        Datagram* newer = nullptr;
        Piece* pieces = nullptr;
        std::uint32_t received = 0;
        std::uint32_t length = UINT32_MAX;  // Unknown until the last fragment.
    };

    Datagram* find_or_start(const ReceivedHeader& arrival);
    static Verdict check_place(const Datagram& datagram, std::uint32_t begin, std::uint32_t end,
                               bool is_last);
    Verdict keep(Datagram& datagram, Packet&& payload, std::uint32_t position);
    void complete(Datagram& datagram, Packet& last, std::uint32_t position);
    void take_first(Datagram& datagram, Packet& onto);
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
