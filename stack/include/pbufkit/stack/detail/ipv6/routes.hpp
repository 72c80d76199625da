// What routers have said: the lists of RFC 4861, section 5.1. An entry needs no timer, as it is vacant once
// its time has passed.
#pragma once

#include "pbufkit/stack/detail/ipv6/addresses.hpp"

namespace pbufkit::detail {

class RouteTable {
public:
    struct Router {
        Ipv6Address address;
        Time until = Time::min();
    };

    /// A full list keeps what it has, so that a flood of advertisements cannot displace the real router.
    void note_router(const Ipv6Address& router, Time until, Time now);
    void note_prefix(const Ipv6Subnet& prefix, Time until, Time now);
    /// These two last for ten minutes, after which the usual route is tried again (RFC 8201).
    void note_path_mtu(const Ipv6Address& destination, std::uint16_t mtu, Time now);
    void note_redirect(const Ipv6Address& destination, const Ipv6Address& next_hop, const Ipv6Address& router,
                       Time now);
    /// Ends the redirects that lead to this neighbour (RFC 4861, section 7.3.3).
    void forget_redirects_to(const Ipv6Address& next_hop);
    /// Removes the routers whose time has passed, with the redirects through and from them (section 6.3.5).
    void expire_routers(Time now);

    /// Some may have expired.
    [[nodiscard]] std::span<const Router> routers() const { return routers_; }
    /// So that another is tried first, when one does not answer.
    void rotate_routers() { std::swap(routers_.front(), routers_.back()); }
    [[nodiscard]] bool is_on_link(const Ipv6Address& address, Time now) const;
    [[nodiscard]] std::uint16_t path_mtu(const Ipv6Address& destination, Time now) const;
    /// It is :: unless a router has redirected that destination.
    [[nodiscard]] Ipv6Address redirected(const Ipv6Address& destination, Time now) const;

private:
    struct Prefix {
        Ipv6Subnet subnet;
        Time until = Time::min();
    };

    struct Destination {
        Ipv6Address address;
        Ipv6Address next_hop{};
        Ipv6Address redirected_by{};
        std::uint16_t mtu = UINT16_MAX;
        Time until = Time::min();
    };

    [[nodiscard]] const Destination* find(const Ipv6Address& address, Time now) const;
    void forget_redirects_of_router(const Ipv6Address& router);
    Destination& renew(const Ipv6Address& address, Time now);

    std::array<Router, 2> routers_{};
    std::array<Prefix, 3> prefixes_{};
    std::array<Destination, 4> destinations_{};
};

}  // namespace pbufkit::detail
