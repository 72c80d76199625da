// Multicast Listener Discovery (RFC 3810, and RFC 2710 for older routers). A switch that listens to it passes
// on only the groups that were reported, and neighbour discovery needs those of the station's addresses.
#include "pbufkit/stack/detail/ipv6/ipv6.hpp"

#if PBUFKIT_IPV6

namespace pbufkit::detail {
namespace {

constexpr Ipv6Address all_mld_routers = Ipv6Address::of({0xFF02, 0, 0, 0, 0, 0, 0, 0x16});
constexpr std::size_t old_query_size = 24;
constexpr std::size_t record_size = 20;
constexpr Time announcement_interval = 1s;
constexpr Time old_querier_lifetime = 260s;

// A group with no source excluded is simply joined.
constexpr std::uint8_t is_joined = 2;
constexpr std::uint8_t has_just_joined = 4;

/// From 32768 up, version 2 gives the milliseconds as a floating-point number.
std::uint32_t longest_delay(std::uint16_t code, bool is_old) {
    return is_old || code < 0x8000 ? code : ((code & 0x0FFFU) | 0x1000U) << (((code >> 12U) & 7U) + 3);
}

}  // namespace

Status Ipv6::join(const Ipv6Address& group) {
    if (!uses_ipv6(context_.config)) return Error::no_route;
    const Status added = groups_.add(group);
    if (added) announce_groups();
    return added;
}

/// The routers forget it when their next query gets no report of it.
void Ipv6::leave(const Ipv6Address& group) { groups_.remove(group); }

void Ipv6::for_each_group(FunctionRef<void(const Ipv6Address&)> visit) const {
    if (!uses_ipv6(context_.config)) return;
    visit(all_nodes);
    const std::span<const Ipv6Assignment> all = addresses_.all();
    for (const Ipv6Assignment& entry : all) {
        const Ipv6Address group = solicited_node(entry.address);
        const auto is_in_group = [&](const Ipv6Assignment& each) {
            return AddressTable::has_group(each) && solicited_node(each.address) == group;
        };
        if (std::ranges::find_if(all, is_in_group) - all.begin() == &entry - all.data()) visit(group);
    }
    for (const Ipv6Address& group : groups_.all()) {
        if (!addresses_.listens_to(group)) visit(group);
    }
}

void Ipv6::announce_groups() {
    have_groups_changed_ = true;
    announcements_left_ = 2;  // In case one is lost.
    next_report_ = context_.now;
    schedule();
}

Verdict Ipv6::input_listener_query(const Packet& message, const Ipv6Arrival& arrival) {
    std::array<std::byte, old_query_size> query;
    if (!message.copy_out(0, query) || !arrival.ip.source.is_link_local() || arrival.ip.hop_limit != 1)
        return Verdict::malformed;
    const bool is_old = message.size() == old_query_size;
    if (is_old) old_querier_until_ = context_.now + old_querier_lifetime;
    const Ipv6Address group = wire::get_ipv6(&query[8]);
    if (!group.is_unspecified() && (group == all_nodes || !listens_to(group))) return Verdict::not_for_us;
    // The stations of a link must not all answer at once.
    const std::chrono::milliseconds delay{random_number() %
                                          (longest_delay(wire::get16(&query[4]), is_old) + 1)};
    next_report_ = earliest(next_report_, context_.now + delay);
    schedule();
    return Verdict::handled;
}

void Ipv6::report_groups() {
    const std::uint8_t kind = announcements_left_ != 0 ? has_just_joined : is_joined;
    if (announcements_left_ != 0) --announcements_left_;
    next_report_ = announcements_left_ != 0 ? context_.now + announcement_interval : never;

    std::array<std::byte, 4 + most_groups * record_size> report{};
    std::size_t size = 4;
    for_each_group([&](const Ipv6Address& group) {
        if (group == all_nodes) return;
        const std::span<std::byte> record = std::span(report).subspan(size, record_size);
        wire::put_ipv6(&record[4], group);
        if (context_.now < old_querier_until_)  // Its report is a record that starts with zeros.
            return send_listener_report(record, wire::icmp6::listener_report, group);
        wire::put8(record.data(), kind);
        size += record_size;
    });
    wire::put16(&report[2], size / record_size);
    if (size > record_size)
        send_listener_report(std::span(report).first(size), wire::icmp6::listener_report_v2, all_mld_routers);
}

void Ipv6::send_listener_report(wire::Bytes body, std::uint8_t type, const Ipv6Address& destination) {
    // Hop-by-hop options with the router alert of RFC 2711, and two bytes of padding.
    constexpr std::array<std::uint8_t, 8> alert{wire::protocol::icmp6, 0, 5, 2, 0, 0, 1, 0};
    const Ipv6Assignment& link_local = addresses_.all().front();
    const Route route{addresses_.is_usable(link_local) ? link_local.address : Ipv6Address{}, destination,
                      wire::extension::hop_by_hop};
    Packet message = make_body(body);
    if (message.empty() || !push_icmp_header(message, u16(std::size_t{type} << 8U), route)) return;
    std::byte* options = context_.push_header(message, alert.size(), headroom::link + wire::Ipv6Header::size);
    if (options == nullptr) return;
    std::memcpy(options, alert.data(), alert.size());
    static_cast<void>(transmit(message, route, context_.ethernet.group(destination)));  // It may be lost.
}

}  // namespace pbufkit::detail

#endif
