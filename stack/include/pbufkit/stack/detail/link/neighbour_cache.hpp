#pragma once

#include "pbufkit/detail/carver.hpp"
#include "pbufkit/stack/detail/context.hpp"

namespace pbufkit::detail {

/// How IPv4 keeps its neighbours.
struct Arp {
    using Address = Ipv4Address;
    /// Where a datagram goes.
    struct Route {
        Address destination;
        std::uint8_t protocol = 0;
        std::uint16_t fragment = 0;  ///< The flags and the offset, as in the header.
    };

    static constexpr Holder holder = Holder::arp_queue;
    static constexpr MemoryPolicy::Queue queue = MemoryPolicy::arp;
    static constexpr Eviction pressure = Eviction::arp_pressure;
    static constexpr Eviction timeout = Eviction::arp_timeout;
    static constexpr Time lifetime = 300s;  // lwIP's ARP_MAXAGE.
    /// An entry in use is renewed before it expires, so traffic never waits.
    static constexpr Time trusted_for = lifetime - 30s;
    static constexpr bool probes = false;
};

/// How IPv6 does. An entry lasts until its neighbour fails to answer probes (RFC 4861, section 7.3).
struct NeighbourDiscovery {
    using Address = Ipv6Address;
    struct Route {
        Address source;
        Address destination;
        std::uint8_t protocol = 0;
        std::uint8_t hop_limit = 0;  ///< 0 leaves it to the router's advice.
    };

    static constexpr Holder holder = Holder::neighbour_queue;
    static constexpr MemoryPolicy::Queue queue = MemoryPolicy::discovery;
    static constexpr Eviction pressure = Eviction::neighbour_pressure;
    static constexpr Eviction timeout = Eviction::neighbour_timeout;
    static constexpr Time lifetime = never;
    static constexpr Time trusted_for = 30s;  // REACHABLE_TIME
    static constexpr bool probes = true;
};

/// The neighbours' hardware addresses, and the datagrams that wait for one. It knows nothing of routes, nor
/// of the messages with which a network layer asks.
template <class Protocol>
class NeighbourCache final : Evictable, Pinned {
public:
    using Address = typename Protocol::Address;
    using Route = typename Protocol::Route;

    /// The network layer that uses the cache.
    class Resolver {
    public:
        virtual void solicit(Address neighbour, const LinkAddress& to) = 0;
        /// Adds the headers and hands the datagram to the driver, in fragments if it must.
        virtual Status transmit(Packet& payload, const Route& route, const LinkAddress& next_hop) = 0;

    protected:
        ~Resolver() = default;
    };

    static constexpr std::size_t storage_size(std::size_t entries, std::size_t waiters) {
        return Carver::array_size<Entry>(entries) + Carver::array_size<Waiter>(waiters);
    }

    NeighbourCache(Context& context, Resolver& resolver, Carver& storage, std::size_t entries,
                   std::size_t waiters);

    /// The neighbour that was looked up last, if it is this one and nothing needs doing about it.
    [[nodiscard]] const LinkAddress* find_recent(Address address) const {
        const Entry* entry = last_found_;
        const bool is_ready =
            entry != nullptr && entry->address == address && entry->resolved && is_trusted(*entry);
        return is_ready ? &entry->link : nullptr;
    }
    /// Sends a datagram, or keeps it until `next_hop` answers. Asks for the address if that is due.
    Status send(Packet&& payload, const Route& route, Address next_hop);
    void ask_for(Address address) { resolve(address); }

    [[nodiscard]] bool has(Address address) { return find(address) != nullptr; }
    [[nodiscard]] bool has_fresh(Address address) { return find_fresh(address) != nullptr; }
    /// Null unless the neighbour has told its address.
    [[nodiscard]] const LinkAddress* find_link(Address address) {
        const Entry* entry = find(address);
        return entry != nullptr && entry->resolved ? &entry->link : nullptr;
    }
    /// The neighbour has shown that it hears us.
    void learn(Address address, const LinkAddress& link);
    /// It has only told its address. Such an entry is probed once it is used.
    void overhear(Address address, const LinkAddress& link);
    /// The neighbour is probed the next time that it is used.
    void distrust(Address address);

    void advance();
    [[nodiscard]] Time next_deadline() const { return next_retry_; }
    void clear();

private:
    struct Entry {
        Address address;  // 0 while vacant.
        LinkAddress link;
        bool resolved = false;
        bool is_hearsay = false;    // It has yet to answer us.
        std::uint8_t requests = 0;  // Since the last answer. The delay before the first probe counts as one.
        Time updated{};  // The last answer or, while requests are being repeated, the last of those.
    };

    struct Waiter {
        Packet payload;
        Route route;
        Address next_hop;
        Charge charge;
    };

    [[nodiscard]] bool is_trusted(const Entry& entry) const {
        return context_.now - entry.updated < Protocol::trusted_for &&
               !(Protocol::probes && entry.is_hearsay);
    }
    Entry* find(Address address);
    /// Forgets an entry that has expired.
    Entry* find_fresh(Address address);
    Entry* replace_entry(Address address);
    /// Null if the cache has no entries.
    Entry* resolve(Address address);
    void forget(Entry& entry);
    void request(Entry& entry);
    bool make_room(const Charge& charge);
    Status wait(Packet& payload, const Route& route, Address next_hop);
    void remove_waiter(std::size_t index);
    std::size_t release_waiters(Address next_hop, const LinkAddress* link);
    /// Throws away the datagram that has waited longest.
    bool evict_one() override;

    Context& context_;
    Resolver& resolver_;
    std::span<Entry> entries_;
    std::span<Waiter> waiters_;  // Oldest first.
    std::size_t waiting_ = 0;
    Entry* last_found_ = nullptr;
    Time next_retry_ = never;
};

}  // namespace pbufkit::detail
