// The header and the extension headers (RFC 8200).
#include "pbufkit/stack/detail/ipv6/ipv6.hpp"

#include <tuple>

#if PBUFKIT_IPV6

namespace pbufkit::detail {
namespace {

namespace extension = wire::extension;
using wire::FragmentHeader;
using wire::Ipv6Header;

constexpr std::size_t payload_length_offset = 4;
constexpr Ipv6Address loopback = Ipv6Address::of({0, 0, 0, 0, 0, 0, 0, 1});

/// Every extension header has at least these bytes.
using ExtensionStart = std::array<std::byte, 8>;

bool is_upper_layer(std::uint8_t next_header) {
    return next_header == wire::protocol::tcp || next_header == wire::protocol::udp ||
           next_header == wire::protocol::icmp6 || next_header == extension::none;
}

/// A firewall can judge a datagram only if its first fragment has all the headers (RFC 7112).
bool has_all_headers(const Packet& packet, std::size_t at, std::uint8_t next) {
    ExtensionStart start;
    while (packet.copy_out(at, start)) {
        if (next != extension::destination && next != extension::routing) {
            return next != wire::protocol::tcp || at + 20 <= packet.size();
        }
        next = wire::get8(start.data());
        at += extension::size(wire::get8(&start[1]));
    }
    return next == extension::none && at <= packet.size();
}

}  // namespace

Verdict Ipv6::input(Packet& packet, const wire::EthernetView& frame, Verified verified,
                    Ipv6Arrival& arrival) {
    const Ipv6Header& ip = arrival.ip;
    if (!arrival.ip.read({frame.payload(), packet.size() - frame.size()}) ||
        !packet.truncate(frame.size() + Ipv6Header::size + ip.payload_length))
        return Verdict::malformed;
    if (!(ip.destination.is_multicast() ? listens_to(ip.destination)
                                        : addresses_.is_usable(ip.destination))) {
        return Verdict::not_for_us;
    }
    // Answering a group, or ourselves, would multiply a forged frame. Only ICMPv6 may come from no address.
    const bool may_claim_ours = ip.next_header == wire::protocol::icmp6 && ip.destination.is_multicast();
    if (ip.source.is_multicast() || ip.source == loopback || ip.source.mapped() ||
        (addresses_.is_usable(ip.source) && !may_claim_ours)) {
        return Verdict::malformed;
    }
    arrival.checksum_verified = verified.transport;
    arrival.is_link_broadcast = frame.is_for_group();
    arrival.sender = sender_of(frame);
    note_sender(arrival);
    drop_first(packet, frame.size() + Ipv6Header::size);
    const Verdict verdict = take_extensions(packet, arrival);
    const bool needs_source = ip.next_header == wire::protocol::tcp || ip.next_header == wire::protocol::udp;
    return verdict == Verdict::handled && needs_source && ip.source.is_unspecified() ? Verdict::malformed
                                                                                     : verdict;
}

void Ipv6::note_sender(const Ipv6Arrival& arrival) {
    if (!arrival.ip.source.is_unicast() || arrival.sender.mac.is_group()) return;
    if (is_replay()) neighbours_.learn(arrival.ip.source, arrival.sender);
    if (!is_on_link(arrival.ip.source)) last_router_ = arrival.sender;
}

/// The headers stay in the packet until all have passed, so that an error can quote them.
Verdict Ipv6::take_extensions(Packet& packet, Ipv6Arrival& arrival) {
    std::size_t at = 0;
    std::uint32_t named_at = Ipv6Header::next_header_offset;  // Counted from the start of the IPv6 header.
    std::uint8_t next = arrival.ip.next_header;
    while (!is_upper_layer(next)) {
        const bool has_options = next == extension::destination ||
                                 (next == extension::hop_by_hop && at == 0 && !arrival.was_fragmented);
        if (!has_options && next != extension::routing && next != extension::fragment) {
            report(Problem::unknown_header, named_at, arrival, std::move(packet));
            return Verdict::unknown_protocol;
        }
        ExtensionStart start;
        if (!packet.copy_out(at, start)) return Verdict::malformed;
        if (next == extension::fragment) {
            if (const Verdict verdict = take_fragment(packet, at, arrival); verdict != Verdict::handled)
                return verdict;
            std::tie(at, named_at, next) =
                std::tuple(0U, u32(Ipv6Header::next_header_offset), arrival.ip.next_header);
            continue;
        }
        const std::size_t end = at + extension::size(wire::get8(&start[1]));
        if (end > packet.size()) return Verdict::malformed;
        if (const Verdict verdict =
                has_options ? check_options(packet, at + 2, end, arrival) : Verdict::handled;
            verdict != Verdict::handled)
            return verdict;
        if (!has_options &&
            wire::get8(&start[3]) != 0) {  // It has segments left, and a host forwards nothing.
            report(Problem::wrong_field, u32(Ipv6Header::size + at + 2), arrival, std::move(packet));
            return Verdict::unknown_protocol;
        }
        std::tie(at, named_at, next) = std::tuple(end, u32(Ipv6Header::size + at), wire::get8(start.data()));
    }
    drop_first(packet, at);
    arrival.ip.next_header = next;
    arrival.ip.payload_length = u16(packet.size());
    return Verdict::handled;
}

/// A host needs none of them. An option's top two bits say what to do without knowing it.
Verdict Ipv6::check_options(Packet& packet, std::size_t begin, std::size_t end, const Ipv6Arrival& arrival) {
    enum Action : std::uint8_t { skip, discard, complain, complain_unless_multicast };
    constexpr std::uint8_t one_byte_of_padding = 0;
    constexpr unsigned most_options = 32;  // RFC 8504, section 5.3, against packets that only burn time.
    for (unsigned count = 0; begin < end; ++count) {
        std::array<std::byte, 2> option{};
        if (count == most_options ||
            !packet.copy_out(begin, std::span(option).first(std::min<std::size_t>(end - begin, 2))))
            return Verdict::malformed;
        const std::uint8_t type = wire::get8(option.data());
        if (const unsigned action = type >> 6U; action != skip) {
            if (action == complain ||
                (action == complain_unless_multicast && !arrival.ip.destination.is_multicast())) {
                report(Problem::unknown_option, u32(Ipv6Header::size + begin), arrival, std::move(packet));
            }
            return Verdict::unknown_protocol;
        }
        begin += type == one_byte_of_padding ? 1 : 2 + std::size_t{wire::get8(&option[1])};
    }
    return begin == end ? Verdict::handled : Verdict::malformed;
}

/// Leaves `packet` as what the fragment header at `at` carried, or as nothing until the rest has come.
Verdict Ipv6::take_fragment(Packet& packet, std::size_t at, Ipv6Arrival& arrival) {
    const std::span<std::byte> bytes =
        std::span(arrival.bytes).subspan(Ipv6Header::size, FragmentHeader::size);
    FragmentHeader fragment;
    if (arrival.was_fragmented || !packet.copy_out(at, bytes) || !fragment.read(bytes))
        return Verdict::malformed;
    const std::size_t length = packet.size() - at - FragmentHeader::size;
    const auto refuse = [&](Problem problem, std::size_t pointer, Verdict verdict) {
        report(problem, u32(pointer), arrival, std::move(packet));
        return verdict;
    };
    if (fragment.more_fragments && length % 8 != 0)
        return refuse(Problem::wrong_field, payload_length_offset, Verdict::malformed);
    if (fragment.offset + length > UINT16_MAX)
        return refuse(Problem::wrong_field, Ipv6Header::size + at + 2, Verdict::fragment_oversize);
    if (fragment.offset == 0 && !has_all_headers(packet, at + FragmentHeader::size, fragment.next_header)) {
        return refuse(Problem::incomplete_headers, 0, Verdict::malformed);
    }
    drop_first(packet, at + FragmentHeader::size);
    arrival.was_fragmented = true;
    // A fragment that is the whole datagram must not meet others of its number (RFC 6946).
    if (fragment.is_part()) {
        Ipv6Header{arrival.ip.source, arrival.ip.destination, extension::fragment, arrival.ip.hop_limit,
                   u16(FragmentHeader::size + length)}
            .write(arrival.bytes.data());
        arrival.place = {fragment.offset, fragment.more_fragments};
        if (const Verdict verdict = reassembly_.add(packet, arrival); verdict != Verdict::handled)
            return verdict;
    }
    arrival.ip.next_header = packet.empty() ? extension::none : wire::get8(bytes.data());
    arrival.ip.payload_length = u16(packet.size());
    return Verdict::handled;
}

}  // namespace pbufkit::detail

#endif
