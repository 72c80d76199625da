#include "ipv4/icmp.hpp"

namespace pbufkit::detail::icmp {
namespace {

constexpr std::size_t header_size = 8;
constexpr std::size_t common_size = 4;  // Type, code and checksum.
constexpr std::size_t quoted_payload = 8;
constexpr std::uint8_t echo_request = 8;
constexpr std::uint16_t echo_reply = 0x0000;

void send(Ipv4& ipv4, Packet&& body, std::uint16_t type_and_code, Ipv4Address to) {
    const std::uint16_t checksum = Checksum{}.add_number(type_and_code).add(body).value();
    std::byte* header = ipv4.context().push_header(body, common_size, headroom::ip);
    if (header == nullptr) return;
    wire::put16(header, type_and_code);
    wire::put16(header + 2, checksum);
    Ip(ipv4).send_or_lose(std::move(body), {to, wire::protocol::icmp});
}

}  // namespace

Verdict input(Ipv4& ipv4, Packet&& message, const Ipv4Arrival& arrival) {
    if (message.size() < header_size) return Verdict::malformed;
    if (!arrival.checksum_verified && Checksum{}.add(message).value() != 0) return Verdict::bad_checksum;
    std::array<std::byte, 1> scratch{};
    const bool is_request = wire::get8(peek(message, scratch).data()) == echo_request;
    if (!is_request || arrival.ip.destination != ipv4.address()) return Verdict::icmp_not_handled;
    drop_header(message, common_size);
    send(ipv4, std::move(message), echo_reply, arrival.ip.source);
    return Verdict::handled;
}

void report(Ipv4& ipv4, Problem problem, const Ipv4Arrival& arrival, const Packet& payload) {
    const wire::Ipv4Header& ip = arrival.ip;
    if (ip.destination != ipv4.address() || !ip.source.is_unicast()) return;
    if (ipv4.is_broadcast(ip.source)) return;
    if (ip.protocol == wire::protocol::icmp) {
        std::array<std::byte, 1> type{};
        if (!payload.copy_out(0, type) || wire::get8(type.data()) != echo_request) return;
    }
    constexpr std::size_t unused = header_size - common_size;
    constexpr std::size_t quote_at = unused + wire::Ipv4Header::min_size;
    const std::size_t quoted = std::min(payload.size(), quoted_payload);
    Packet body;
    std::byte* bytes = ipv4.context().prepend_header(body, quote_at + quoted, headroom::ip + common_size);
    if (bytes == nullptr) return;
    wire::put32(bytes, 0);
    wire::Ipv4Header original = ip;
    original.total_length = u16(wire::Ipv4Header::min_size + payload.size());
    original.write(bytes + unused);
    PBUFKIT_VERIFY(payload.copy_out(0, {bytes + quote_at, quoted}), "no more is quoted than came");
    send(ipv4, std::move(body), static_cast<std::uint16_t>(problem), ip.source);
}

}  // namespace pbufkit::detail::icmp
