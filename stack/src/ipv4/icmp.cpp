#include "ipv4/icmp.hpp"

namespace pbufkit::detail::icmp {
namespace {

constexpr std::size_t header_size = 8;
constexpr std::size_t common_size = 4;  // Type, code and checksum.
constexpr std::size_t quoted_payload = 8;
constexpr std::uint8_t echo_request = 8;
constexpr std::uint16_t echo_reply = 0x0000;

void send(Ipv4& ipv4, Packet&& body, std::uint16_t type_and_code, Ipv4Address to) {
    const std::uint16_t checksum =
        ipv4.offloads_icmp(common_size + body.size()) ? 0 : checksum_of(body, type_and_code);
    std::byte* header = ipv4.context().push_header(body, common_size, headroom::ip);
    if (header == nullptr) return;
    wire::put16(header, type_and_code);
    wire::put16(header + 2, checksum);
    static_cast<void>(
        ipv4.send(std::move(body), {to, wire::protocol::icmp}));  // It may be lost, as on the wire.
}

/// Destination Unreachable for a protocol (2) or a port (3), or from a filter (9, 10, 13). The other codes
/// may pass (RFC 1122, section 4.2.3.9).
bool is_hard_error(std::uint8_t type, std::uint8_t code) {
    constexpr std::uint8_t destination_unreachable = 3;
    constexpr unsigned hard_codes = 1U << 2U | 1U << 3U | 1U << 9U | 1U << 10U | 1U << 13U;
    return type == destination_unreachable && code < 16 && (hard_codes >> code & 1U) != 0;
}

}  // namespace

Refusal read_refusal(const Packet& message, Ipv4Address ours) {
    std::array<std::byte, header_size + wire::Ipv4Header::max_size + quoted_payload> scratch;
    const std::byte* bytes = peek(message, scratch);
    const wire::Ipv4View ip{bytes + header_size};
    if (!is_hard_error(wire::get8(bytes), wire::get8(bytes + 1))) return {};
    if (!ip.fits(minus(message.size(), header_size + quoted_payload))) return {};
    if (ip.source() != ours || ip.fragment_offset() != 0) return {};
    const std::byte* transport = ip.at + ip.size();
    return {path_between({ip.destination(), wire::get16(transport + 2)}, {ours, wire::get16(transport)},
                         ip.protocol()),
            wire::get32(transport + 4)};
}

Verdict input(Ipv4& ipv4, Packet& message, const Ipv4Arrival& arrival) {
    if (message.size() < header_size) return Verdict::malformed;
    if (!arrival.checksum_verified && checksum_of(message) != 0) return Verdict::bad_checksum;
    if (arrival.is_broadcast || wire::get8(arrival.header) != echo_request) return Verdict::icmp_not_handled;
    drop_first(message, common_size);
    send(ipv4, std::move(message), echo_reply, {arrival.path.remote_address});
    return Verdict::handled;
}

void report(Ipv4& ipv4, Problem problem, wire::Ipv4View ip, bool is_link_broadcast, const Packet& payload) {
    if (ip.destination() != ipv4.address() || is_link_broadcast || !ip.source().is_unicast()) return;
    // Only a first fragment that has timed out comes here with ICMP, and that is never empty.
    if (ip.protocol() == wire::protocol::icmp && wire::get8(payload.front().data()) != echo_request) return;
    constexpr std::size_t unused = header_size - common_size;
    const std::size_t quote_at = unused + ip.size();
    const std::size_t quoted = std::min(payload.size(), quoted_payload);
    Packet body;
    std::byte* bytes = ipv4.context().push_header(body, quote_at + quoted, headroom::ip + common_size);
    if (bytes == nullptr) return;
    wire::put32(bytes, 0);
    std::memcpy(bytes + unused, ip.at, ip.size());
    PBUFKIT_VERIFY(payload.copy_out(0, {bytes + quote_at, quoted}), "no more is quoted than came");
    send(ipv4, std::move(body), static_cast<std::uint16_t>(problem), ip.source());
}

}  // namespace pbufkit::detail::icmp
