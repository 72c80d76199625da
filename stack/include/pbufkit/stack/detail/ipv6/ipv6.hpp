#pragma once

#include "pbufkit/stack/detail/ip_address.hpp"
#include "pbufkit/stack/detail/ipv6/routes.hpp"
#include "pbufkit/stack/detail/link/neighbour_cache.hpp"
#include "pbufkit/stack/detail/reassembly.hpp"

namespace pbufkit::detail {

#if PBUFKIT_IPV6

struct Ipv6Arrival : ReceivedHeader {
    wire::Ipv6Header ip;  ///< As if the headers that have been taken off had never been there.
    LinkAddress sender;
    bool was_fragmented = false;

    /// What the transports are told of it.
    [[nodiscard]] Arrival summary(const std::byte* transport_header) const {
        return {path_between(Endpoint::ipv6(ip.source, 0), Endpoint::ipv6(ip.destination, 0), ip.next_header),
                {},
                ip.destination.is_multicast(),
                checksum_verified,
                transport_header};
    }
};

/// A host of RFC 8200 and RFC 8504.
class Ipv6 final : NeighbourCache<NeighbourDiscovery>::Resolver, Pinned {
public:
    using Route = NeighbourDiscovery::Route;

    /// Each is the ICMPv6 type in the high byte and the code in the low.
    enum class Problem : std::uint16_t {
        port_unreachable = 0x0104,
        reassembly_timed_out = 0x0301,
        wrong_field = 0x0400,
        unknown_header = 0x0401,
        unknown_option = 0x0402,
        incomplete_headers = 0x0403,
    };

    static constexpr std::size_t storage_size(const StackConfig& config) {
        return uses_ipv6(config)
                   ? Neighbours::storage_size(config.ipv6.neighbours, config.ipv6.waiting_packets)
                   : Neighbours::storage_size(0, 0);
    }

    // ---- ipv6.cpp

    Ipv6(Context& context, Reassembly& reassembly, Carver& storage);

    /// Checks the addresses and asks for routers, as on a link that has just come up.
    void restart();
    void advance();
    [[nodiscard]] Time next_deadline() const { return earliest(next_timer_, neighbours_.next_deadline()); }
    /// Forgets the neighbours, and what waits for them.
    void clear() { neighbours_.clear(); }
    [[nodiscard]] std::span<const Ipv6Assignment> addresses() const { return addresses_.all(); }

    // ---- input.cpp

    /// Checks a packet, and takes its header and extension headers off. If the verdict is `handled`, `packet`
    /// is for the protocol that `arrival` names: TCP, UDP, ICMPv6, or none.
    Verdict input(Packet& packet, const wire::EthernetView& frame, Verified verified, Ipv6Arrival& arrival);

    // ---- icmp.cpp

    /// Answers an echo request in the buffers in which it came. An error that TCP should hear of is put in
    /// `refusal`.
    Verdict input_icmp(Packet&& message, const Ipv6Arrival& arrival, Refusal& refusal);
    /// Tells the sender of a packet what was wrong with it, unless RFC 4443 forbids that.
    void report(Problem problem, std::uint32_t pointer, const Ipv6Arrival& arrival, Packet&& payload);
    void report_timeout(const ReceivedHeader& header, Packet&& first_fragment);

    // ---- output.cpp

    bool choose_source(Path& path) const;
    PBUFKIT_SIDE_PATH Status send(Packet&& payload, Path path);
    /// Whether it is one other station, on the link or behind a router.
    [[nodiscard]] bool can_reach(const Path& path) const;
    [[nodiscard]] std::size_t largest_payload(const Path& path) const {
        return mtu_towards({path.remote_address6}) - wire::Ipv6Header::size;
    }

    // ---- mld.cpp

    static constexpr std::size_t most_groups = 1 + AddressTable::capacity + Groups<Ipv6Address>::capacity;

    Status join(const Ipv6Address& group);
    void leave(const Ipv6Address& group);
    /// Visits each group that the station listens to, once.
    void for_each_group(FunctionRef<void(const Ipv6Address&)> visit) const;
    bool take_change_of_groups() { return std::exchange(have_groups_changed_, false); }

private:
    using Neighbours = NeighbourCache<NeighbourDiscovery>;

    /// Of neighbour discovery's messages. No router forwards a packet with this many hops left.
    static constexpr std::uint8_t on_link_hop_limit = 255;
    static constexpr std::size_t icmp_header_size = 4;  // Type, code and checksum.

    // ---- ipv6.cpp

    /// In a replay nobody would answer.
    [[nodiscard]] bool is_replay() const { return can_replay && context_.config.arp.learn_from_frames; }
    std::uint32_t random_number();
    void schedule();

    // ---- input.cpp

    void note_sender(const Ipv6Arrival& arrival);
    Verdict take_extensions(Packet& packet, Ipv6Arrival& arrival);
    Verdict check_options(Packet& packet, std::size_t begin, std::size_t end, const Ipv6Arrival& arrival);
    Verdict take_fragment(Packet& packet, std::size_t at, Ipv6Arrival& arrival);

    // ---- icmp.cpp

    /// `body` is what follows the type, the code and the checksum.
    bool push_icmp_header(Packet& body, std::uint16_t type_and_code, const Route& route);
    void send_icmp(Packet&& body, std::uint16_t type_and_code, const Route& route);
    /// A body with room for every header in front of it. It is empty if there is no memory.
    Packet make_body(wire::Bytes bytes);
    Verdict input_error(const Packet& message, Refusal& refusal);
    bool may_send_error();

    // ---- output.cpp

    [[nodiscard]] bool is_on_link(const Ipv6Address& address) const;
    [[nodiscard]] std::size_t mtu_towards(const Ipv6Address& destination) const;
    /// It is :: if there is none.
    Ipv6Address next_hop(const Ipv6Address& destination);
    Status route_then_send(Packet&& payload, const Route& route);
    Status transmit(Packet& payload, const Route& route, const LinkAddress& next_hop) override;
    Status transmit_one(Packet& packet, const Route& route, const LinkAddress& next_hop,
                        const wire::FragmentHeader* fragment);

    // ---- neighbour_discovery.cpp

    Verdict input_discovery(const Packet& message, const Ipv6Arrival& arrival);
    Verdict input_solicitation(const Packet& message, const Ipv6Arrival& arrival);
    Verdict input_advertisement(const Packet& message, const Ipv6Arrival& arrival);
    Verdict input_redirect(const Packet& message, const Ipv6Arrival& arrival);
    /// `body` has room at its end for the hardware address, which goes unless the source is ::.
    void send_discovery(std::uint8_t type, std::span<std::byte> body, Route route, const LinkAddress& to);
    void send_solicitation(const Ipv6Address& source, const Ipv6Address& target, const LinkAddress& to);
    void solicit(Ipv6Address neighbour, const LinkAddress& to) override;

    // ---- router_discovery.cpp

    void solicit_routers();
    Verdict input_router_advertisement(const Packet& message, const Ipv6Arrival& arrival);
    void take_prefix(wire::Bytes option);

    // ---- mld.cpp

    [[nodiscard]] bool listens_to(const Ipv6Address& group) const {
        return addresses_.listens_to(group) || groups_.has(group);
    }
    Verdict input_listener_query(const Packet& message, const Ipv6Arrival& arrival);
    /// Tells the link's switches and routers that the station has joined its groups.
    void announce_groups();
    void report_groups();
    void send_listener_report(wire::Bytes body, std::uint8_t type, const Ipv6Address& destination);

    Context& context_;
    Reassembly& reassembly_;
    Neighbours neighbours_;
    AddressTable addresses_;
    Groups<Ipv6Address> groups_;
    RouteTable routes_;
    /// As IPv4's: it stands in for a router while none is known.
    LinkAddress last_router_{MacAddress::broadcast(), {}};
    Time next_timer_ = never;
    Time next_router_solicitation_ = never;
    Time next_report_ = never;
    Time old_querier_until_ = Time::min();  // While it is there, reports are of MLD version 1.
    Time errors_paid_until_ = Time::min();
    std::uint32_t random_numbers_drawn_ = 0;
    std::uint16_t link_mtu_;
    std::uint8_t hop_limit_ = 64;
    std::uint8_t router_solicitations_left_ = 0;
    std::uint8_t announcements_left_ = 0;
    bool have_groups_changed_ = false;
};

#else

/// Stands in where IPv6 is left out, and takes neither flash nor RAM.
// NOLINTBEGIN(readability-named-parameter, readability-convert-member-functions-to-static)
struct Ipv6 {
    static constexpr std::size_t storage_size(const StackConfig&) { return 0; }
    Ipv6(Context&, Reassembly&, Carver&) {}
    static constexpr std::size_t most_groups = 0;
    void for_each_group(FunctionRef<void(const Ipv6Address&)>) const {}
    bool take_change_of_groups() { return false; }
    void restart() {}
    void advance() {}
    [[nodiscard]] Time next_deadline() const { return never; }
    void clear() {}
    void report_timeout(const ReceivedHeader&, Packet&&) {}
    [[nodiscard]] bool choose_source(Path&) const { return false; }
    Status send(Packet&&, const Path&) { return Error::no_route; }
    [[nodiscard]] bool can_reach(const Path&) const { return false; }
    [[nodiscard]] std::size_t largest_payload(const Path&) const { return 0; }
};
// NOLINTEND(readability-named-parameter, readability-convert-member-functions-to-static)

#endif

}  // namespace pbufkit::detail
