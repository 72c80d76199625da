#include "pbufkit/stack/detail/ipv6/addresses.hpp"

#include <algorithm>
#include <tuple>

#if PBUFKIT_IPV6

namespace pbufkit::detail {
namespace {

constexpr Time check_interval = std::chrono::seconds{1};
/// A forged advertisement cannot take an address away any sooner than this (RFC 4862, section 5.5.3).
constexpr Time least_notice = std::chrono::hours{2};

/// Modified EUI-64 (RFC 4291, appendix A).
Ipv6Address link_local_of(const MacAddress& mac) {
    const auto& m = mac.octets;
    return {{0xFE, 0x80, 0, 0, 0, 0, 0, 0, static_cast<std::uint8_t>(m[0] ^ 2U), m[1], m[2], 0xFF, 0xFE, m[3],
             m[4], m[5]}};
}

bool stays_on_link(const Ipv6Address& address) {
    return address.is_link_local() || (address.is_multicast() && (address.octets[1] & 0x0FU) <= 2);
}

}  // namespace

AddressTable::AddressTable(const Ipv6Config& config, const MacAddress& mac, bool is_enabled)
    : link_local_(link_local_of(mac)),
      duplicate_checks_(config.duplicate_checks),
      is_optimistic_(config.is_optimistic) {
    if (!is_enabled) return;
    assign(0, {link_local_}, Time{});
    for (std::size_t index = 0; index < config.addresses.size(); ++index) {
        const Ipv6Subnet& subnet = config.addresses[index];
        if (subnet.address.is_unicast() && find(subnet.address) == nullptr) assign(1 + index, subnet, Time{});
    }
}

void AddressTable::assign(std::size_t index, const Ipv6Subnet& subnet, Time now) {
    entries_[index] = {subnet, duplicate_checks_ == 0 ? State::preferred : State::tentative};
    timers_[index] = {.next_check = now, .checks_left = duplicate_checks_};
}

const Ipv6Assignment* AddressTable::find(const Ipv6Address& address) const {
    for (const Ipv6Assignment& entry : entries_) {
        if (entry.state != State::vacant && entry.address == address) return &entry;
    }
    return nullptr;
}

bool AddressTable::listens_to(const Ipv6Address& group) const {
    const auto is_in_it = [&](const Ipv6Assignment& entry) {
        return has_group(entry) && solicited_node(entry.address) == group;
    };
    return group == all_nodes || std::any_of(entries_.begin(), entries_.end(), is_in_it);
}

Ipv6Address AddressTable::source_for(const Ipv6Address& destination) const {
    Ipv6Address best;
    unsigned best_rank = 0;
    for (const Ipv6Assignment& entry : entries_) {
        if (!is_usable(entry)) continue;
        const bool has_its_scope = stays_on_link(entry.address) == stays_on_link(destination);
        const unsigned rank =
            1 + (has_its_scope ? 512U : 0U) + (entry.state == State::deprecated ? 0U : 256U) +
            std::min<unsigned>(common_prefix(entry.address, destination), entry.prefix_length);
        if (rank > best_rank) std::tie(best, best_rank) = std::pair(entry.address, rank);
    }
    return best;
}

void AddressTable::autoconfigure(const Ipv6Address& prefix, Time preferred_until, Time valid_until,
                                 Time now) {
    Ipv6Address address = link_local_;
    std::copy_n(prefix.octets.begin(), 8, address.octets.begin());
    const Ipv6Assignment* known = find(address);
    std::size_t index =
        known == nullptr ? first_autoconfigured : static_cast<std::size_t>(known - entries_.data());
    // A full table keeps what it has, so that a flood of prefixes cannot displace the address that is in use.
    while (known == nullptr && index < capacity && entries_[index].state != State::vacant) ++index;
    if (index < first_autoconfigured || index == capacity || (known == nullptr && valid_until <= now)) return;
    if (known == nullptr) assign(index, {address}, now);
    Timers& timers = timers_[index];
    timers.valid_until = known == nullptr
                             ? valid_until
                             : latest(valid_until, earliest(timers.valid_until, now + least_notice));
    timers.preferred_until = preferred_until;
    if (entries_[index].state == State::deprecated && preferred_until > now)
        entries_[index].state = State::preferred;
}

void AddressTable::note_duplicate(const Ipv6Address& address) {
    for (Ipv6Assignment& entry : entries_) {
        if (entry.state == State::tentative && entry.address == address) entry.state = State::duplicate;
    }
}

std::optional<Ipv6Address> AddressTable::advance(Time now) {
    for (std::size_t index = 0; index < capacity; ++index) {
        State& state = entries_[index].state;
        Timers& timers = timers_[index];
        if (timers.valid_until <= now) state = State::vacant;
        if (state == State::tentative && timers.next_check <= now) {
            timers.next_check = now + check_interval;
            if (timers.checks_left-- != 0) return entries_[index].address;
            state = State::preferred;
        }
        if (state == State::preferred && timers.preferred_until <= now) state = State::deprecated;
    }
    return std::nullopt;
}

Time AddressTable::next_deadline() const {
    Time deadline = never;
    for (std::size_t index = 0; index < capacity; ++index) {
        const State state = entries_[index].state;
        if (state != State::vacant) deadline = earliest(deadline, timers_[index].valid_until);
        if (state == State::tentative) deadline = earliest(deadline, timers_[index].next_check);
        if (state == State::preferred) deadline = earliest(deadline, timers_[index].preferred_until);
    }
    return deadline;
}

}  // namespace pbufkit::detail

#endif
