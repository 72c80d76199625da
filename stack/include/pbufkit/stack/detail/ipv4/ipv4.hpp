#pragma once

#include "pbufkit/stack/detail/ip_address.hpp"
#include "pbufkit/stack/detail/link/neighbour_cache.hpp"
#include "pbufkit/stack/detail/reassembly.hpp"

namespace pbufkit::detail {

struct Ipv4Arrival : Arrival {
    wire::Ipv4View ip;
    bool is_link_broadcast;
};

/// RFC 791, with ARP as its way to find neighbours.
class Ipv4 final : NeighbourCache<Arp>::Resolver, Pinned {
public:
    using Route = Arp::Route;

    static constexpr std::size_t storage_size(const StackConfig& config) {
        return NeighbourCache<Arp>::storage_size(config.arp.entries, config.arp.waiting_packets);
    }

    Ipv4(Context& context, Reassembly& reassembly, Carver& storage);

    // ---- input.cpp

    /// Checks a frame's packet, and takes the headers off.
    Verdict input(Packet& packet, const wire::EthernetView& frame, Verified verified, Ipv4Arrival& arrival);
    /// Takes a fragment's payload. Unless that is empty afterwards, it is the whole datagram's, and `arrival`
    /// refers to its header in `whole`.
    PBUFKIT_RARE Verdict reassemble(Packet& payload, Ipv4Arrival& arrival, ReceivedHeader& whole);

    void advance() { neighbours_.advance(); }
    [[nodiscard]] Time next_deadline() const { return neighbours_.next_deadline(); }
    /// Forgets the neighbours, and what waits for them.
    void clear() { neighbours_.clear(); }

    // ---- output.cpp

    /// Whatever is left of the payload afterwards is of no use.
    Status send(Packet&& payload, const Route& route) {
        const LinkAddress* known = neighbours_.find_recent(route.destination);
        return known != nullptr ? transmit(payload, route, *known)
                                : route_then_send(std::move(payload), route);
    }

    // ---- routing.cpp

    /// Whether it is one other station, on the link or behind a gateway.
    [[nodiscard]] bool can_reach(Ipv4Address peer) const;

    void set_address(Ipv4Address address, std::uint8_t prefix_length, Ipv4Address gateway);
    [[nodiscard]] Ipv4Address address() const { return context_.config.address; }
    [[nodiscard]] bool is_on_link(Ipv4Address other) const {
        return ((other.value ^ address().value) & netmask_) == 0;
    }
    [[nodiscard]] bool is_broadcast(Ipv4Address other) const {
        return other.value == UINT32_MAX || other == broadcast_;
    }

    // ---- igmp.cpp

    static constexpr Ipv4Address all_hosts = Ipv4Address::of(224, 0, 0, 1);

    Status join(Ipv4Address group);
    void leave(Ipv4Address group);
    [[nodiscard]] const Groups<Ipv4Address>& groups() const { return groups_; }
    /// Reports every group, or only one.
    void report_groups(Ipv4Address only = {});

    // ---- arp.cpp

    /// Tells the neighbours which hardware has the address (RFC 5227, section 2.3).
    void announce();
    PBUFKIT_RARE Verdict input_arp(const wire::EthernetView& frame, std::size_t length);

    [[nodiscard]] Context& context() const { return context_; }
    /// Whether the hardware sums an ICMP message of that size.
    [[nodiscard]] bool offloads_icmp(std::size_t size) const {
        return context_.ethernet.capabilities().icmp_checksum &&
               size + wire::Ipv4Header::min_size <= context_.config.mtu;
    }

private:
    void derive_subnet();
    [[nodiscard]] bool is_forged(Ipv4Address source) const;
    void note_sender(Ipv4Address sender, const wire::EthernetView& frame);
    [[gnu::noinline]] Status route_then_send(Packet&& payload, Route route);

    Verdict input_multicast(Packet& packet, wire::Ipv4View ip);
    void send_igmp(std::uint8_t type, Ipv4Address group, Ipv4Address destination);

    void send_arp(std::uint16_t operation, Ipv4Address target, const LinkAddress& to);
    void solicit(Ipv4Address neighbour, const LinkAddress& to) override;

    // ---- output.cpp

    Status transmit(Packet& payload, const Route& route, const LinkAddress& next_hop) override;
    PBUFKIT_SIDE_PATH PBUFKIT_RARE Status transmit_fragments(Packet& rest, Route route,
                                                             const LinkAddress& next_hop);

    Context& context_;
    Reassembly& reassembly_;
    NeighbourCache<Arp> neighbours_;
    /// The station that last brought a packet from another subnet, or the broadcast address until one has. It
    /// stands in for a gateway if none is configured.
    LinkAddress last_router_{MacAddress::broadcast(), {}};
    Groups<Ipv4Address> groups_;
    /// Set by `join`, so that firmware which joins no group does not link IGMP.
    Verdict (*input_multicast_)(Ipv4&, Packet&, wire::Ipv4View) = nullptr;
    std::uint32_t netmask_ = 0;
    Ipv4Address broadcast_;
    std::uint16_t identification_ = 0;  // Of the last datagram.
};

}  // namespace pbufkit::detail
