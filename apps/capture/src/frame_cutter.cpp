#include "capture/frame_cutter.hpp"

#include "pbufkit/netif/record.hpp"

namespace pbufkit::app {

FrameCutter::Plan FrameCutter::plan(const netif::Frame& frame, const netif::Headers& headers) const {
    if (headers.transport_length == 0 || frame.length > netif::max_record_size) return {};
    const std::size_t longest = headers.ethernet->size() + mtu_;
    Plan plan;
    plan.headers = headers.transport_at + (headers.is_segment() ? headers.tcp->size : 0);
    plan.payload = headers.transport_at + headers.transport_length - plan.headers;
    const bool fits = plan.headers + plan.payload <= longest;
    if (fits && !lacks_length(headers)) return {};
    if (!fits && !headers.is_segment()) {
        const bool has_extensions = headers.ip6 && headers.ip6->next_header != headers.protocol;
        if (has_extensions || headers.fragment.offset + plan.payload > UINT16_MAX) return {};
        if (headers.ip6) plan.added = wire::FragmentHeader::size;
    }
    if (plan.headers + plan.added + 8 > longest) return {};
    plan.step = longest - plan.headers - plan.added;
    if (!fits && !headers.is_segment()) plan.step &= ~std::size_t{7};
    plan.count = std::max<std::size_t>(detail::divide_up(plan.payload, plan.step), 1);
    return plan;
}

void FrameCutter::rewrite_tcp(const netif::Headers& headers, std::size_t offset, bool is_last) {
    std::byte* tcp = &piece_[headers.transport_at];
    const unsigned only_in_last = is_last ? 0 : wire::tcp_flag::fin | wire::tcp_flag::psh;
    wire::put32(tcp + 4, headers.tcp->sequence + detail::u32(offset));
    wire::put8(tcp + 13, headers.tcp->flags & ~only_in_last);
}

void FrameCutter::rewrite_ipv6(const netif::Headers& headers, const Plan& cut, std::size_t index) {
    std::byte* ip = &piece_[headers.ethernet->size()];
    wire::put16(ip + 4, piece_.size() - headers.ethernet->size() - wire::Ipv6Header::size);
    if (cut.added == 0) return;
    if (index == 0) ++identification_;
    wire::put8(ip + wire::Ipv6Header::next_header_offset, wire::extension::fragment);
    wire::FragmentHeader{headers.protocol, detail::u16(index * cut.step), index + 1 != cut.count,
                         identification_}
        .write(ip + wire::Ipv6Header::size);
}

void FrameCutter::rewrite_ipv4(const netif::Headers& headers, std::size_t offset, std::size_t index,
                               bool is_last) {
    std::byte* ip = &piece_[headers.ethernet->size()];
    wire::put16(ip + 2, piece_.size() - headers.ethernet->size());
    if (headers.is_segment()) {
        wire::put16(ip + 4, headers.ip->identification + index);
    } else {
        const bool more = headers.ip->more_fragments || !is_last;
        wire::put16(ip + 6, (more ? 0x2000U : 0U) | (headers.ip->fragment_offset + offset) / 8);
    }
    wire::put16(ip + wire::Ipv4Header::checksum_offset, 0);
    wire::put16(ip + wire::Ipv4Header::checksum_offset,
                Checksum{}.add(wire::Bytes(ip, headers.ip->size)).value());
}

netif::Frame FrameCutter::piece(const netif::Frame& frame, const netif::Headers& headers, std::size_t index) {
    const Plan cut = plan(frame, headers);
    const std::size_t offset = index * cut.step;
    const std::size_t size = std::min(cut.step, cut.payload - offset);
    const auto copy = [&](std::size_t from, std::size_t count, std::size_t to) {
        const wire::Bytes there = frame.bytes.subspan(std::min(from, frame.bytes.size()));
        std::copy_n(there.begin(), std::min(count, there.size()), piece_.data() + to);
    };
    piece_.assign(cut.headers + cut.added + size, std::byte{0});
    copy(0, cut.headers, 0);
    copy(cut.headers + offset, size, cut.headers + cut.added);
    if (headers.is_segment()) rewrite_tcp(headers, offset, index + 1 == cut.count);
    if (headers.ip6) rewrite_ipv6(headers, cut, index);
    if (headers.ip) rewrite_ipv4(headers, offset, index, index + 1 == cut.count);
    return {piece_, piece_.size(), frame.truncated};
}

}  // namespace pbufkit::app
