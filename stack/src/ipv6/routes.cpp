#include "pbufkit/stack/detail/ipv6/routes.hpp"

#include <algorithm>

#if PBUFKIT_IPV6

namespace pbufkit::detail {
namespace {

constexpr Time destination_lifetime = std::chrono::minutes{10};

/// The entry that `is_same` picks, or else one that has expired.
template <class Entry, class Predicate>
Entry* place_in(std::span<Entry> entries, Time now, Predicate is_same) {
    Entry* vacant = nullptr;
    for (Entry& entry : entries) {
        if (is_same(entry)) return &entry;
        if (vacant == nullptr && entry.until <= now) vacant = &entry;
    }
    return vacant;
}

}  // namespace

void RouteTable::note_router(const Ipv6Address& router, Time until, Time now) {
    expire_routers(now);
    if (until <= now) forget_redirects_of_router(router);  // It need not be in the list.
    auto* entry = place_in<Router>(routers_, now, [&](const Router& each) { return each.address == router; });
    if (entry != nullptr) *entry = until > now ? Router{router, until} : Router{};
}

void RouteTable::expire_routers(Time now) {
    for (Router& router : routers_) {
        if (router.until <= now && router.address.is_unicast())
            forget_redirects_of_router(std::exchange(router, {}).address);
    }
}

void RouteTable::forget_redirects_of_router(const Ipv6Address& router) {
    for (Destination& entry : destinations_) {
        const bool leads_through_it = entry.next_hop == router && entry.address != router;
        if (leads_through_it || entry.redirected_by == router) entry.next_hop = {};
    }
}

void RouteTable::forget_redirects_to(const Ipv6Address& next_hop) {
    for (Destination& entry : destinations_) {
        if (entry.next_hop == next_hop) entry.next_hop = {};
    }
}

void RouteTable::note_prefix(const Ipv6Subnet& prefix, Time until, Time now) {
    auto* entry = place_in<Prefix>(prefixes_, now, [&](const Prefix& each) {
        return each.subnet.prefix_length == prefix.prefix_length &&
               common_prefix(each.subnet.address, prefix.address) >= prefix.prefix_length;
    });
    if (entry != nullptr) *entry = {prefix, until};
}

bool RouteTable::is_on_link(const Ipv6Address& address, Time now) const {
    return std::any_of(prefixes_.begin(), prefixes_.end(), [&](const Prefix& each) {
        return each.until > now && common_prefix(each.subnet.address, address) >= each.subnet.prefix_length;
    });
}

const RouteTable::Destination* RouteTable::find(const Ipv6Address& address, Time now) const {
    for (const Destination& entry : destinations_) {
        if (entry.until > now && entry.address == address) return &entry;
    }
    return nullptr;
}

RouteTable::Destination& RouteTable::renew(const Ipv6Address& address, Time now) {
    Destination* oldest = destinations_.data();
    for (Destination& entry : destinations_) {
        if (entry.until < oldest->until) oldest = &entry;
    }
    const Destination* known = find(address, now);
    Destination& entry = known == nullptr
                             ? * oldest = {address}
                             : destinations_[static_cast<std::size_t>(known - destinations_.data())];
    entry.until = now + destination_lifetime;
    return entry;
}

void RouteTable::note_path_mtu(const Ipv6Address& destination, std::uint16_t mtu, Time now) {
    if (mtu < path_mtu(destination, now)) renew(destination, now).mtu = mtu;
}

void RouteTable::note_redirect(const Ipv6Address& destination, const Ipv6Address& next_hop,
                               const Ipv6Address& router, Time now) {
    Destination& entry = renew(destination, now);
    entry.next_hop = next_hop;
    entry.redirected_by = router;
}

std::uint16_t RouteTable::path_mtu(const Ipv6Address& destination, Time now) const {
    const Destination* entry = find(destination, now);
    return entry == nullptr ? UINT16_MAX : entry->mtu;
}

Ipv6Address RouteTable::redirected(const Ipv6Address& destination, Time now) const {
    const Destination* entry = find(destination, now);
    return entry == nullptr ? Ipv6Address{} : entry->next_hop;
}

}  // namespace pbufkit::detail

#endif
