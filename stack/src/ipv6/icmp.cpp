// RFC 4443.
#include "pbufkit/stack/detail/ipv6/ipv6.hpp"

#if PBUFKIT_IPV6

namespace pbufkit::detail {
namespace {

namespace icmp6 = wire::icmp6;
using wire::Ipv6Header;

constexpr std::size_t error_header_size = 8;
constexpr std::size_t quoted_transport = 8;  // The ports, and TCP's sequence number.
/// Errors leave at ten a second, and in bursts of as many (RFC 4443, section 2.4).
constexpr Time error_interval = 100ms;
constexpr Time error_burst = 10 * error_interval;

bool is_error(std::uint8_t type) { return type < icmp6::echo_request; }

/// Prohibited (1), no such port (4), and refused by a policy (5) or a route (6). The others may pass.
bool is_hard(std::uint8_t code) { return code == 1 || (code >= 4 && code <= 6); }

/// Two stations that told each other of errors in errors would never stop.
bool carries_error(const Packet& payload, std::uint8_t next) {
    namespace extension = wire::extension;
    std::array<std::byte, 4> start{};
    for (std::size_t at = 0; payload.copy_out(at, start);) {
        const bool is_first_fragment = next == extension::fragment && wire::get16(&start[2]) < 8;
        if (next != extension::hop_by_hop && next != extension::destination && next != extension::routing &&
            !is_first_fragment)
            break;
        at += is_first_fragment ? wire::FragmentHeader::size : extension::size(wire::get8(&start[1]));
        next = wire::get8(start.data());
    }
    const std::uint8_t type = wire::get8(start.data());
    return next == wire::protocol::icmp6 && (is_error(type) || type == icmp6::redirect);
}

}  // namespace

Verdict Ipv6::input_icmp(Packet&& message, const Ipv6Arrival& arrival, Refusal& refusal) {
    const Ipv6Header& ip = arrival.ip;
    std::array<std::byte, error_header_size> header;
    if (!message.copy_out(0, header)) return Verdict::malformed;
    if (!arrival.checksum_verified &&
        ip.pseudo_header(wire::protocol::icmp6, message.size()).add(message).value() != 0)
        return Verdict::bad_checksum;
    const std::uint8_t type = wire::get8(header.data());
    if (is_error(type)) return input_error(message, refusal);
    if (type == icmp6::listener_query) return input_listener_query(message, arrival);
    if (type >= icmp6::router_advertisement && type <= icmp6::redirect)
        return input_discovery(message, arrival);
    if (type != icmp6::echo_request) return Verdict::icmp_not_handled;
    if (ip.source.is_unspecified() || addresses_.find(ip.source) != nullptr) return Verdict::malformed;
    drop_first(message, icmp_header_size);
    const Ipv6Address source =
        ip.destination.is_multicast() ? addresses_.source_for(ip.source) : ip.destination;
    send_icmp(std::move(message), icmp6::echo_reply << 8U, {source, ip.source, wire::protocol::icmp6});
    return Verdict::handled;
}

Verdict Ipv6::input_error(const Packet& message, Refusal& refusal) {
    std::array<std::byte, error_header_size + Ipv6Header::size + quoted_transport> bytes;
    Ipv6Header ours;
    if (!message.copy_out(0, bytes) || !ours.read(std::span(bytes).subspan(error_header_size)) ||
        !addresses_.is_usable(ours.source)) {
        return Verdict::icmp_not_handled;
    }
    const std::uint8_t type = wire::get8(bytes.data());
    const std::uint32_t mtu = wire::get32(&bytes[icmp_header_size]);
    // A lower figure is a lie, as every link carries this much (RFC 8201, section 4).
    const bool is_too_big = type == icmp6::packet_too_big && mtu >= Ipv6Header::min_mtu && mtu < link_mtu_;
    if (is_too_big) routes_.note_path_mtu(ours.destination, u16(mtu), context_.now);
    if (is_too_big || (type == icmp6::unreachable && is_hard(wire::get8(&bytes[1])))) {
        const std::byte* transport = &bytes[error_header_size + Ipv6Header::size];
        refusal = {path_between(Endpoint::ipv6(ours.destination, wire::get16(transport + 2)),
                                Endpoint::ipv6(ours.source, wire::get16(transport)), ours.next_header),
                   wire::get32(transport + 4), is_too_big};
    }
    return is_too_big ? Verdict::handled : Verdict::icmp_not_handled;
}

bool Ipv6::push_icmp_header(Packet& body, std::uint16_t type_and_code, const Route& route) {
    Checksum sum = Ipv6Header{route.source, route.destination}.pseudo_header(wire::protocol::icmp6,
                                                                             icmp_header_size + body.size());
    // Hardware may not look behind an extension header.
    const bool is_offloaded =
        context_.ethernet.capabilities().icmp_checksum && route.protocol == wire::protocol::icmp6 &&
        Ipv6Header::size + icmp_header_size + body.size() <= mtu_towards(route.destination);
    const std::uint16_t checksum = is_offloaded ? 0 : sum.add_number(type_and_code).add(body).value();
    std::byte* header = context_.push_header(body, icmp_header_size, headroom::link + Ipv6Header::size);
    if (header == nullptr) return false;
    wire::put16(header, type_and_code);
    wire::put16(header + 2, checksum);
    return true;
}

void Ipv6::send_icmp(Packet&& body, std::uint16_t type_and_code, const Route& route) {
    if (route.source.is_unspecified() || !push_icmp_header(body, type_and_code, route)) return;
    static_cast<void>(route_then_send(std::move(body), route));  // It may be lost, as on the wire.
}

Packet Ipv6::make_body(wire::Bytes bytes) {
    constexpr std::size_t room =
        headroom::link + Ipv6Header::size + wire::extension::size(0) + icmp_header_size;
    Packet body;
    if (std::byte* start = context_.push_header(body, bytes.size(), room))
        std::memcpy(start, bytes.data(), bytes.size());
    return body;
}

bool Ipv6::may_send_error() {
    const Time paid_until = latest(errors_paid_until_, context_.now) + error_interval;
    if (paid_until > context_.now + error_burst) return false;
    errors_paid_until_ = paid_until;
    return true;
}

/// The quote stays in the buffers in which it came.
void Ipv6::report(Problem problem, std::uint32_t pointer, const Ipv6Arrival& arrival, Packet&& payload) {
    const Ipv6Header& ip = arrival.ip;
    const bool was_for_many = ip.destination.is_multicast() || arrival.is_link_broadcast;
    if (!ip.source.is_unicast() || (was_for_many && problem != Problem::unknown_option)) return;
    if (carries_error(payload, ip.next_header) || !may_send_error()) return;
    keep_first(payload, Ipv6Header::min_mtu - 2 * Ipv6Header::size - error_header_size);
    std::byte* start = context_.push_header(payload, sizeof pointer + Ipv6Header::size,
                                            headroom::link + Ipv6Header::size + icmp_header_size);
    if (start == nullptr) return;
    wire::put32(start, pointer);
    ip.write(start + sizeof pointer);
    const Ipv6Address source =
        addresses_.is_usable(ip.destination) ? ip.destination : addresses_.source_for(ip.source);
    send_icmp(std::move(payload), static_cast<std::uint16_t>(problem),
              {source, ip.source, wire::protocol::icmp6});
}

void Ipv6::report_timeout(const ReceivedHeader& header, Packet&& first_fragment) {
    Ipv6Arrival arrival{header, {}, {}};
    std::byte* start = context_.push_header(first_fragment, wire::FragmentHeader::size, 0);
    if (start == nullptr || !arrival.ip.read(header.bytes)) return;
    std::memcpy(start, &header.bytes[Ipv6Header::size], wire::FragmentHeader::size);
    report(Problem::reassembly_timed_out, 0, arrival, std::move(first_fragment));
}

}  // namespace pbufkit::detail

#endif
