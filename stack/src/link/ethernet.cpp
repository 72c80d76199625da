#include "pbufkit/stack/detail/context.hpp"

namespace pbufkit::detail {

PBUFKIT_FLAT std::byte* Ethernet::push_headers(Packet& packet, std::size_t size, std::uint16_t type,
                                               const LinkAddress& to) const {
    std::byte* bytes = context_.push_header(packet, wire::EthernetView::min_size + to.vlan.size() + size, 0);
    return bytes != nullptr ? wire::put_ethernet_header(bytes, to.mac, mac_, to.vlan, type) : nullptr;
}

Status Ethernet::transmit(Packet& frame) {
    PacketAccess::take_back_headroom(frame);
    if (!frame.is_flat() || capabilities().alignment != 1 || !is_clear() || !driver_.has_room(1))
        [[unlikely]] {
        return fit_or_queue(frame);
    }
    driver_.transmit(std::move(frame));
    return {};
}

Status Ethernet::fit_or_queue(Packet& frame) {
    const LinkCapabilities& limits = capabilities();
    std::size_t segments = 0;
    std::uintptr_t starts = 0;
    for (const wire::Bytes segment : frame) {
        ++segments;
        starts |= address_of(segment.data());
    }
    if ((limits.max_segments != 0 && segments > limits.max_segments) || starts % limits.alignment != 0) {
        if (!gather(frame)) return Error::heap_full;
        segments = 1;
    }
    if (flush() && driver_.has_room(segments)) {
        driver_.transmit(std::move(frame));
        return {};
    }
    if (const Status admitted = admit(backlog_.size()); !admitted) return admitted;
    if (frame.is_borrowed() && !gather(frame)) return Error::heap_full;
    frame.hold(Holder::tx_queue);
    backlog_[waiting_++] = std::move(frame);
    return {};
}

/// Replaces the frame with a copy in one segment, at the driver's alignment.
bool Ethernet::gather(Packet& frame) {
    const std::size_t slack = capabilities().alignment - 1U;
    Packet copy;
    std::byte* room = context_.push_header(copy, frame.size() + slack, 0);
    if (room == nullptr) return false;
    const std::size_t skipped = -address_of(room) & slack;
    PBUFKIT_VERIFY(frame.copy_out(0, {room + skipped, frame.size()}), "that is all of it");
    drop_first(copy, skipped);
    keep_first(copy, frame.size());
    frame = std::move(copy);
    return true;
}

Status Ethernet::admit(std::size_t most_waiting) {
    flush();
    if (is_up() && waiting_ < most_waiting) return {};
    context_.count(is_up() ? Eviction::link_full : Eviction::link_down);
    return is_up() ? Error::would_block : Error::link_down;
}

bool Ethernet::flush() {
    while (waiting_ != 0 && driver_.has_room(backlog_[0].segment_count())) {
        driver_.transmit(std::move(backlog_[0]));
        backlog_[0].reset();
        --waiting_;
        for (std::size_t i = 0; i < waiting_; ++i) backlog_[i] = std::move(backlog_[i + 1]);
    }
    return is_clear();
}

void Ethernet::clear() {
    context_.count(is_up() ? Eviction::link_full : Eviction::link_down, waiting_);
    while (waiting_ != 0) backlog_[--waiting_].reset();
}

void Ethernet::set_up(bool is_up) {
    is_down_ = !is_up;
    if (is_down_) clear();
}

}  // namespace pbufkit::detail
