#include "capture/conversation_reader.hpp"

namespace pbufkit::app {
namespace {

constexpr std::size_t largest_backlog = std::size_t{16} << 20U;
/// Attempts and ended connections are remembered for their late segments, but only so many.
constexpr std::size_t most_retired = 8192;
/// A script needs some milliseconds to start its next client.
constexpr Time longest_redial = std::chrono::milliseconds{50};
constexpr std::size_t most_hang_ups = 256;

CapturedSegment segment_of(const CaptureSource::Arrival& arrival, const netif::Headers& headers, Side from) {
    const wire::Bytes bytes = arrival.frame.bytes.subspan(headers.transport_at);
    const wire::Bytes data = bytes.subspan(headers.tcp->size);
    const std::size_t size = headers.tcp_payload();
    const std::size_t missing = arrival.wire_length - std::min(arrival.kept_length, arrival.wire_length);
    return {.from = from,
            .header = *headers.tcp,
            .options = bytes.first(headers.tcp->size).subspan(wire::TcpHeader::min_size),
            .size = size,
            .known = data.first(std::min(data.size(), size - std::min(missing, size))),
            .frame = arrival.number,
            .time = arrival.time};
}

}  // namespace

ConversationReader::ConversationReader(const CaptureInput& input, const Station& station, const Reach& reach,
                                       Listener& listener)
    : input_(input), station_(station), reach_(reach), listener_(listener), source_(input, station, {}) {}

bool ConversationReader::read_ahead_of(std::uint64_t record) {
    while (!is_at_end_ && records_ < record + look_ahead && backlog_ < largest_backlog) read_record();
    return is_at_end_ || records_ >= record;
}

bool ConversationReader::is_in_conversation(std::uint64_t record) {
    while (!marks_.empty() && marks_.front().record < record) marks_.pop_front();
    return !marks_.empty() && marks_.front().record == record && marks_.front().conversation->is_established;
}

void ConversationReader::read_record() {
    CaptureSource::Arrival arrival;
    std::string error;  // The main pass will meet it too, and report it.
    is_at_end_ = true;
    keep_first_failure(error, [&] { is_at_end_ = !source_.next(arrival); });
    if (is_at_end_ || std::exchange(pass_, source_.pass()) != source_.pass()) end_all();
    if (is_at_end_) return;
    records_ = arrival.number;
    now_ = arrival.time;
    if (!arrival.passes_filter) return;
    const netif::Headers headers(arrival.frame);
    if (headers.tcp) source_.shorten_silences();
    if (headers.udp && station_.sent(headers)) udp_ports_.set(headers.udp->source_port);
    if (const std::optional<Side> sender = sender_of(arrival.frame, headers))
        add(segment_of(arrival, headers, *sender), headers);
}

std::optional<Side> ConversationReader::sender_of(const netif::Frame& frame,
                                                  const netif::Headers& headers) const {
    if (!headers.is_segment() || (headers.ip6 && !reach_.has_ipv6) || frame.length > netif::max_record_size)
        return std::nullopt;
    const wire::VlanTags& tags = headers.ethernet->vlan;
    if (reach_.vlan && *reach_.vlan != (tags.count == 0 ? 0 : tags.tags[0] & 0xFFFU)) return std::nullopt;
    const bool is_from = station_.is_source_of(headers);
    const bool is_to = station_.is_destination_of(headers);
    if (is_from && is_to) return sender_on_loopback(headers);
    const Ipv6Address peer = is_from ? headers.destination() : headers.source();
    if (!(peer.mapped() ? peer.mapped()->is_unicast() : peer.is_unicast())) return std::nullopt;
    if (is_from) return Side::device;
    const bool arrives =
        is_to && !station_.sent(headers) && (input_.promiscuous || station_.accepts(headers));
    return arrives && !is_damaged(frame, headers) ? std::optional(Side::peer) : std::nullopt;
}

/// Both ends have the device's address. The device is taken to be the server.
Side ConversationReader::sender_on_loopback(const netif::Headers& headers) const {
    const wire::TcpHeader& tcp = *headers.tcp;
    if (connections_.contains(headers.flow())) return Side::peer;
    if (connections_.contains(headers.flow(true))) return Side::device;
    const bool is_from_server =
        tcp.has(wire::tcp_flag::syn) ? tcp.has(wire::tcp_flag::ack) : tcp.source_port < tcp.destination_port;
    return is_from_server ? Side::device : Side::peer;
}

bool ConversationReader::is_damaged(const netif::Frame& frame, const netif::Headers& headers) const {
    const Verified excused =
        input_.strict_checksums ? Verified{} : netif::unfinished_checksums(frame, headers);
    const wire::Bytes packet = frame.bytes.subspan(headers.ethernet->size());
    if (headers.ip && !excused.ip_header && Checksum{}.add(packet.first(headers.ip->size)).value() != 0)
        return true;
    if (frame.truncated || excused.transport) return false;
    const wire::Bytes segment = frame.bytes.subspan(headers.transport_at, headers.transport_length);
    Checksum sum = headers.ip ? headers.ip->pseudo_header(segment.size())
                              : headers.ip6->pseudo_header(headers.protocol, segment.size());
    // An offload that joins segments leaves the first one's checksum, which the card has found right.
    const bool was_joined = !input_.strict_checksums && frame.length > reach_.longest_frame;
    return !was_joined && sum.add(segment).value() != 0;
}

void ConversationReader::add(const CapturedSegment& segment, const netif::Headers& headers) {
    const Flow flow = headers.flow(segment.from == Side::device);
    const auto known = connections_.find(flow);
    const bool is_new = known == connections_.end() || !known->second.fits(segment);
    if (is_new &&
        (segment.has(wire::tcp_flag::rst) || !segment.has(wire::tcp_flag::syn | wire::tcp_flag::ack)))
        return;
    if (is_new && known != connections_.end()) end(known->second);
    Transcriber& transcriber = is_new ? open(segment, headers) : known->second;
    Conversation& conversation = *transcriber.conversation();
    const bool was_established = conversation.is_established;
    const bool was_over = conversation.is_over;
    const bool had_hung_up = conversation.has_peer_hung_up();

    transcriber.add(segment);
    if (is_new && conversation.shows_opening && conversation.opener == Side::peer)
        find_predecessor(conversation);
    if (!had_hung_up && conversation.has_peer_hung_up()) note_hang_up(conversation);
    marks_.push_back({segment.frame, transcriber.conversation()});
    const bool accepts =
        conversation.is_established || (segment.from == Side::device && segment.has(wire::tcp_flag::syn));
    if (accepts && conversation.opener == Side::peer) tcp_ports_.set(conversation.ports.device);
    if (conversation.is_established && !was_established) listener_.on_established(transcriber.conversation());
    if (conversation.is_established) listener_.on_change(conversation);
    if (conversation.is_established ? conversation.is_over && !was_over : is_new) retire(flow, transcriber);
}

Transcriber& ConversationReader::open(const CapturedSegment& segment, const netif::Headers& headers) {
    const bool is_outbound = segment.from == Side::device;
    const Flow flow = headers.flow(is_outbound);
    const auto conversation = std::make_shared<Conversation>(backlog_);
    Envelope& envelope = conversation->envelope = Envelope::of(headers, is_outbound);
    envelope.ethernet.destination = station_.mac;
    if (station_.has(envelope.peer)) envelope.peer = sibling_of(envelope.peer, 1023);
    conversation->ports = {flow.remote_port, flow.local_port};
    // Until a SYN says otherwise, the server is the side with the lower port.
    const bool is_server = flow.local_port <= flow.remote_port || tcp_ports_[flow.local_port];
    conversation->opener = is_server ? Side::peer : Side::device;
    conversation->opening = {segment.frame, segment.time};
    return connections_.insert_or_assign(flow, Transcriber(conversation)).first->second;
}

void ConversationReader::note_hang_up(const Conversation& conversation) {
    if (!conversation.is_established || conversation.opener != Side::peer) return;
    if (hang_ups_.size() == most_hang_ups) hang_ups_.pop_front();
    hang_ups_.push_back({conversation.envelope.peer, now_, conversation.opening.frame});
}

void ConversationReader::find_predecessor(Conversation& conversation) {
    const auto latest =
        std::ranges::find(hang_ups_.rbegin(), hang_ups_.rend(), conversation.envelope.peer, &HangUp::peer);
    if (latest == hang_ups_.rend() || now_ - latest->time > longest_redial) return;
    conversation.follows = latest->opening;
    hang_ups_.erase(std::next(latest).base());
}

void ConversationReader::end(Transcriber& transcriber) {
    Conversation& conversation = *transcriber.conversation();
    if (conversation.is_over) return;
    transcriber.finish(now_);
    conversation.is_superseded = !is_at_end_;
    if (conversation.is_established) listener_.on_change(conversation);
}

void ConversationReader::retire(const Flow& flow, const Transcriber& transcriber) {
    retired_.emplace_back(flow, transcriber.conversation());
    if (retired_.size() <= most_retired) return;
    const auto oldest = connections_.find(retired_.front().first);
    const std::shared_ptr<const Conversation> conversation = retired_.front().second.lock();
    retired_.pop_front();
    if (oldest == connections_.end() || oldest->second.conversation() != conversation) return;
    if (conversation->is_over || !conversation->is_established) connections_.erase(oldest);
}

void ConversationReader::finish() {
    is_at_end_ = true;
    end_all();
}

/// In the capture's order, since that of the table may differ between builds, and runs must repeat.
void ConversationReader::end_all() {
    std::vector<Transcriber*> all;
    all.reserve(connections_.size());
    for (auto& [flow, transcriber] : connections_) all.push_back(&transcriber);
    std::ranges::sort(all, {}, [](const Transcriber* each) { return each->conversation()->opening.frame; });
    for (Transcriber* each : all) end(*each);
    connections_.clear();
    retired_.clear();
}

}  // namespace pbufkit::app
