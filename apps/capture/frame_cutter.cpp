#include "capture/frame_cutter.hpp"

#include "pbufkit/netif/record.hpp"

namespace pbufkit::app {
namespace {

constexpr std::size_t ipv6_header_size = 40;

}  // namespace

FrameCutter::Plan FrameCutter::plan(const netif::Frame& frame, const netif::Headers& headers) const {
    if (!headers.ethernet || frame.length > netif::max_record_size) return {};
    Plan plan;
    const std::size_t link = headers.ethernet->size();
    if (headers.ip && headers.transport_length != 0) {
        const bool is_segment = headers.tcp && !headers.ip->is_fragment();
        plan.headers = headers.transport_at + (is_segment ? headers.tcp->size : 0);
        plan.payload = headers.transport_at + headers.transport_length - plan.headers;
        if (plan.headers + 8 > link + mtu_) return {};
        plan.step = link + mtu_ - plan.headers;
        if (plan.payload <= plan.step && headers.ip->total_length != 0) return {};
        if (!is_segment && headers.ip->fragment_offset + plan.payload > UINT16_MAX) return {};
        if (!is_segment && plan.payload > plan.step) plan.step &= ~std::size_t{7};
    } else if (headers.ethernet->type == wire::ethertype::ipv6 && frame.length > link + mtu_) {
        // The stack only counts these, so the pieces need the right sizes and no more.
        plan.headers = link + ipv6_header_size + wire::TcpHeader::min_size;
        plan.payload = frame.length - plan.headers;
        plan.step = link + mtu_ - plan.headers;
    } else {
        return {};
    }
    plan.count = std::max<std::size_t>(detail::divide_up(plan.payload, plan.step), 1);
    return plan;
}

void FrameCutter::rewrite_ipv4(const netif::Headers& headers, std::size_t offset, std::size_t index,
                               bool is_last) {
    std::byte* ip = &piece_[headers.ethernet->size()];
    wire::put16(ip + 2, piece_.size() - headers.ethernet->size());
    if (headers.tcp && !headers.ip->is_fragment()) {
        std::byte* tcp = &piece_[headers.transport_at];
        const unsigned only_in_last = is_last ? 0 : wire::tcp_flag::fin | wire::tcp_flag::psh;
        wire::put16(ip + 4, headers.ip->identification + index);
        wire::put32(tcp + 4, headers.tcp->sequence + detail::u32(offset));
        wire::put8(tcp + 13, headers.tcp->flags & ~only_in_last);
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
    piece_.assign(cut.headers + size, std::byte{0});
    copy(0, cut.headers, 0);
    copy(cut.headers + offset, size, cut.headers);
    if (headers.ip) rewrite_ipv4(headers, offset, index, index + 1 == cut.count);
    return {piece_, piece_.size(), frame.truncated};
}

}  // namespace pbufkit::app
