#include "capture/offload.hpp"

#include "pbufkit/netif/record.hpp"

namespace pbufkit::netif {
namespace {

constexpr std::size_t ip_checksum_offset = 10;
constexpr std::size_t ipv6_header_size = 40;

/// Linux leaves the sum of the whole pseudo-header. Windows, for a large send, leaves the length out of it.
bool is_unfinished(std::uint16_t found, const Headers& headers) {
    const auto pseudo_sum = [&](std::size_t length) {
        return headers.ip->pseudo_header(length).value() ^ 0xFFFF;
    };
    return found == pseudo_sum(headers.transport_length) || found == pseudo_sum(0);
}

/// One right checksum in 65,536 looks unfinished.
bool transport_sum_is_right(const Frame& frame, const Headers& headers) {
    if (frame.bytes.size() < headers.transport_at + headers.transport_length) return false;
    const Bytes transport = frame.bytes.subspan(headers.transport_at, headers.transport_length);
    return headers.ip->pseudo_header(transport.size()).add(transport).value() == 0;
}

}  // namespace

Verified unfinished_checksums(const Frame& frame, const Headers& headers) {
    Verified unfinished;
    if (!headers.ip) return unfinished;
    const Bytes ip_header = frame.bytes.subspan(headers.ethernet->size(), headers.ip->size);
    unfinished.ip_header =
        wire::get16(&ip_header[ip_checksum_offset]) == 0 && Checksum{}.add(ip_header).value() != 0;
    if (headers.tcp) {
        const std::uint16_t found =
            wire::get16(&frame.bytes[headers.transport_at + wire::TcpHeader::checksum_offset]);
        unfinished.transport = found == 0 || is_unfinished(found, headers);
    } else if (headers.udp) {
        unfinished.transport = headers.udp->checksum != 0 && is_unfinished(headers.udp->checksum, headers);
    }
    if (unfinished.transport) unfinished.transport = !transport_sum_is_right(frame, headers);
    return unfinished;
}

FrameCutter::Plan FrameCutter::plan(const Frame& frame, const Headers& headers) const {
    if (!headers.ethernet || frame.length > max_record_size) return {};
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

void FrameCutter::rewrite_ipv4(const Headers& headers, std::size_t offset, std::size_t index, bool is_last) {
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
    wire::put16(ip + ip_checksum_offset, 0);
    wire::put16(ip + ip_checksum_offset, Checksum{}.add(Bytes(ip, headers.ip->size)).value());
}

Frame FrameCutter::piece(const Frame& frame, const Headers& headers, std::size_t index) {
    const Plan cut = plan(frame, headers);
    const std::size_t offset = index * cut.step;
    const std::size_t size = std::min(cut.step, cut.payload - offset);
    const auto copy = [&](std::size_t from, std::size_t count, std::size_t to) {
        const Bytes there = frame.bytes.subspan(std::min(from, frame.bytes.size()));
        std::copy_n(there.begin(), std::min(count, there.size()), piece_.data() + to);
    };
    piece_.assign(cut.headers + size, std::byte{0});
    copy(0, cut.headers, 0);
    copy(cut.headers + offset, size, cut.headers);
    if (headers.ip) rewrite_ipv4(headers, offset, index, index + 1 == cut.count);
    return {piece_, piece_.size(), frame.truncated};
}

}  // namespace pbufkit::netif
