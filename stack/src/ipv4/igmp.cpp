// IGMP version 2 (RFC 2236), which routers of version 3 understand too. A switch that listens to it passes on
// only the groups that were reported.
#include "pbufkit/stack/detail/ipv4/ipv4.hpp"

namespace pbufkit::detail {
namespace {

constexpr std::size_t igmp_size = 8;
constexpr std::uint8_t membership_query = 0x11;
constexpr std::uint8_t membership_report = 0x16;
constexpr std::uint8_t leave_group = 0x17;
constexpr Ipv4Address all_igmp_routers = Ipv4Address::of(224, 0, 0, 2);

}  // namespace

Status Ipv4::join(Ipv4Address group) {
    input_multicast_ = [](Ipv4& self, Packet& packet, wire::Ipv4View ip) {
        return self.input_multicast(packet, ip);
    };
    const Status added = groups_.add(group);
    if (added) report_groups(group);
    return added;
}

void Ipv4::leave(Ipv4Address group) {
    if (groups_.remove(group) && group != all_hosts) send_igmp(leave_group, group, all_igmp_routers);
}

void Ipv4::report_groups(Ipv4Address only) {
    for (const Ipv4Address group : groups_.all()) {
        if (group != all_hosts && (only.value == 0 || group == only))
            send_igmp(membership_report, group, group);
    }
}

/// Lets a joined group's packet pass, and answers a query. With so few groups that is done at once.
Verdict Ipv4::input_multicast(Packet& packet, wire::Ipv4View ip) {
    const bool is_joined = groups_.has(ip.destination());
    if (ip.protocol() != wire::protocol::igmp) return is_joined ? Verdict::handled : Verdict::not_for_us;
    if (!is_joined && ip.destination() != all_hosts) return Verdict::not_for_us;
    std::array<std::byte, igmp_size> message;
    if (ip.is_fragment() || !packet.copy_out(0, message)) return Verdict::malformed;
    if (checksum_of(packet) != 0) return Verdict::bad_checksum;
    if (wire::get8(message.data()) == membership_query) report_groups({wire::get32(&message[4])});
    return Verdict::handled;
}

void Ipv4::send_igmp(std::uint8_t type, Ipv4Address group, Ipv4Address destination) {
    constexpr std::uint32_t router_alert = 0x9404'0000;  // RFC 2113
    constexpr std::size_t ip_size = wire::Ipv4Header::min_size + sizeof router_alert;
    Packet frame;
    std::byte* ip = context_.ethernet.push_headers(frame, ip_size + igmp_size, wire::ethertype::ipv4,
                                                   context_.ethernet.group(destination));
    if (ip == nullptr) return;
    wire::Ipv4Header{address(), destination, wire::protocol::igmp, 1, ++identification_, ip_size + igmp_size}
        .write(ip, false);
    wire::put8(ip, 0x40U | ip_size / 4);
    wire::put32(ip + wire::Ipv4Header::min_size, router_alert);
    if (!context_.ethernet.capabilities().ip_checksum)
        wire::put16(ip + wire::Ipv4Header::checksum_offset, Checksum{}.add({ip, ip_size}).value());
    const std::uint32_t start = std::uint32_t{type} << 24U;
    wire::put32(ip + ip_size, start | Checksum{}.add_number(start).add_number(group.value).value());
    wire::put32(ip + ip_size + 4, group.value);
    static_cast<void>(context_.ethernet.transmit(frame));  // The next query makes up for a loss.
}

}  // namespace pbufkit::detail
