#include "rig/peer.hpp"

namespace pbufkit::app {
namespace {

// As every peer's stack sees things.
constexpr MacAddress own_mac{{2, 0, 0, 0, 0, 1}};
constexpr MacAddress far_mac{{2, 0, 0, 0, 0, 2}};
constexpr Ipv4Address own_address = Ipv4Address::of(192, 0, 2, 1);
constexpr Endpoint far_end{Ipv4Address::of(192, 0, 2, 2), 1};

constexpr std::size_t link_size = wire::EthernetHeader::min_size;
constexpr std::size_t segment_at = link_size + wire::Ipv4Header::min_size;
constexpr std::size_t ports_size = 4;

StackConfig config_of_peer(const Conversation& conversation) {
    const std::uint16_t mss = std::clamp<std::uint16_t>(conversation.peer_mss, 28, 65000);
    return {.mac = own_mac,
            .address = own_address,
            .mtu = detail::u16(mss + 40U),
            .policy = Policy::greedy,
            .udp_bindings = 0,
            .arp = {.entries = 1, .waiting_packets = 64, .learn_from_frames = true},
            .reassembly = {.datagrams = 0, .fragments = 0},
            .tcp = {.connections = 1,
                    .segments = 128,
                    .listeners = 1,
                    .mss = mss,
                    .window = std::max<std::uint16_t>(conversation.peer_window, 1),
                    .send_buffer = UINT16_MAX,
                    .sack = conversation.peer_offers_sack}};
}

}  // namespace

Peer::Peer(Store& store, const StackConfig& config, Owner& owner, Time ahead)
    : owner_(owner),
      ahead_(ahead),
      storage_(Stack::storage_size(config)),
      stack_(store, *this, storage_.bytes(), config),
      port_(far_end.port) {}

Peer::Peer(Store& store, const Conversation& conversation, Owner& owner, Time now, Time ahead)
    : Peer(store, config_of_peer(conversation), owner, ahead) {
    stack_.advance(now + ahead_);
    if (conversation.opener == Side::device) {
        PBUFKIT_VERIFY(stack_.tcp().listen(port_, owner), "the stack is new");
    } else {
        PBUFKIT_VERIFY(stack_.tcp().connect(far_end, owner), "the stack is new");
    }
}

Time Peer::next_deadline() const {
    const Time deadline = stack_.next_deadline();
    return awaits_arp_ ? stack_.now() - ahead_ : deadline == never ? never : deadline - ahead_;
}

void Peer::advance(Time now) {
    stack_.advance(now + ahead_);
    if (std::exchange(awaits_arp_, false)) answer_arp();
}

void Peer::input(std::uint16_t ethertype, std::span<std::byte> headers, wire::Bytes rest) {
    wire::EthernetHeader{own_mac, far_mac, {}, ethertype}.write(headers.data());
    // In the heap, a segment that waits to be read takes no more than its size.
    Result<Packet> frame = stack_.store().allocate_heap(headers.size() + rest.size());
    if (frame && frame->copy_in(0, headers) && frame->copy_in(headers.size(), rest))
        stack_.input(std::move(*frame), stack_.now(), {.ip_header = true, .transport = true});
}

void Peer::answer_arp() {
    std::array<std::byte, link_size + wire::ArpMessage::size> frame{};
    wire::ArpMessage{wire::ArpMessage::reply, far_mac, far_end.address, own_mac, own_address}.write(
        &frame[link_size]);
    input(wire::ethertype::arp, frame, {});
}

void Peer::receive(wire::Bytes segment, Time now) {
    advance(now);
    std::array<std::byte, segment_at + ports_size> headers{};
    wire::Ipv4Header{.source = far_end.address,
                     .destination = own_address,
                     .protocol = wire::protocol::tcp,
                     .total_length = detail::u16(wire::Ipv4Header::min_size + segment.size())}
        .write(&headers[link_size]);
    wire::put16(&headers[segment_at], far_end.port);
    wire::put16(&headers[segment_at + 2], port_);
    input(wire::ethertype::ipv4, headers, segment.subspan(ports_size));
}

void Peer::transmit(Packet&& frame) {
    const Packet sent = std::move(frame);
    sent_.resize(sent.size());
    PBUFKIT_VERIFY(sent.copy_out(0, sent_), "it has that size");
    if (wire::get16(&sent_[link_size - 2]) == wire::ethertype::arp) {
        awaits_arp_ = true;
        return;
    }
    port_ = wire::get16(&sent_[segment_at]);
    owner_.on_segment(std::span(sent_).subspan(segment_at));
}

}  // namespace pbufkit::app
