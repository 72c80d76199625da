#include "pbufkit/stack/detail/reassembly.hpp"

namespace pbufkit::detail {
namespace {

constexpr Time reassembly_lifetime =
    15s;  // lwIP's IP_REASS_MAXAGE. IPv6 allows 60 s, but buffers wait for it.

bool is_same_datagram(const ReceivedHeader& a, const ReceivedHeader& b) {
    const auto agree = [&](std::size_t at, std::size_t size) {
        return std::memcmp(&a.bytes[at], &b.bytes[at], size) == 0;
    };
    if (a.is_ipv6() != b.is_ipv6()) return false;
    // The identification and the addresses, and in IPv4 the protocol.
    return a.is_ipv6() ? agree(44, 4) && agree(8, 32) : agree(4, 2) && agree(12, 8) && agree(9, 1);
}

/// The whole datagram has the header of its first fragment.
void merge(ReceivedHeader& whole, const ReceivedHeader& fragment, bool trusts_any) {
    if (whole.checksum_verified != fragment.checksum_verified) whole.checksum_verified = trusts_any;
    whole.is_link_broadcast |= fragment.is_link_broadcast;
    if (fragment.place.offset == 0)
        std::memcpy(whole.bytes.data(), fragment.bytes.data(), whole.bytes.size());
}

}  // namespace

Reassembly::Reassembly(Context& context, Carver& storage)
    : context_(context),
      datagrams_(storage, context.config.reassembly.datagrams, Resource::reassdata, context.store.observer()),
      pieces_(storage, context.config.reassembly.fragments, Resource::fragments, context.store.observer()) {
    context.policy.add_evictable(MemoryPolicy::fragments, *this);
}

Reassembly::Datagram* Reassembly::find_or_start(const ReceivedHeader& arrival) {
    for (Datagram* datagram = oldest_; datagram != nullptr; datagram = datagram->newer) {
        if (is_same_datagram(datagram->arrival, arrival)) return datagram;
    }
    if (datagrams_.available() == 0) evict_oldest(Resource::reassdata);
    Datagram* datagram = datagrams_.make(Holder::reassembly);
    if (datagram == nullptr) return nullptr;
    datagram->arrival = arrival;
    datagram->expires = context_.now + reassembly_lifetime;
    context_.wake_by(datagram->expires);
    Datagram** end = &oldest_;
    while (*end != nullptr) end = &(*end)->newer;
    return *end = datagram;
}

Verdict Reassembly::check_place(const Datagram& datagram, std::uint32_t begin, std::uint32_t end,
                                bool is_last) {
    if (end > (datagram.arrival.is_ipv6() ? UINT16_MAX : wire::Ipv4Header::max_payload))
        return Verdict::fragment_oversize;
    const bool knows_length = datagram.length != UINT32_MAX;
    if (end > datagram.length || (is_last && knows_length && end != datagram.length)) {
        return Verdict::fragment_overlap;
    }
    for (const Piece* piece = datagram.pieces; piece != nullptr; piece = piece->next) {
        if (piece->position == begin && piece->end() == end) return Verdict::fragment_duplicate;
        if (piece->end() > begin && (piece->position < end || is_last)) return Verdict::fragment_overlap;
    }
    return Verdict::handled;
}

Verdict Reassembly::keep(Datagram& datagram, Packet&& payload, std::uint32_t position) {
    const Charge charge = payload.charge();
    while (buffers_ + charge.buffers > context_.config.reassembly.max_buffers) {
        if (evict_oldest(Resource::fragments)) continue;
        context_.policy.report(Resource::fragments, Shortage::over_budget);
        return Verdict::no_memory;
    }
    if (!context_.policy.admit(charge, Holder::reassembly)) return Verdict::no_memory;
    if (pieces_.available() == 0) evict_oldest(Resource::fragments);
    Piece* piece = pieces_.make(Holder::reassembly);
    if (piece == nullptr) return Verdict::no_memory;

    context_.policy.charge(charge);
    buffers_ += charge.buffers;
    datagram.received += u32(payload.size());
    payload.hold(Holder::reassembly);
    Piece** link = &datagram.pieces;
    while (*link != nullptr && (*link)->position < position) link = &(*link)->next;
    piece->insert(*link, payload, position, charge);
    return Verdict::handled;
}

void Reassembly::take_first(Datagram& datagram, Packet& onto) {
    buffers_ -= datagram.pieces->charge.buffers;
    join(onto, std::move(datagram.pieces->data));
    free_piece(datagram.pieces, pieces_, context_.policy);
}

/// The fragment that completes a datagram is never queued, so it needs no budget.
void Reassembly::complete(Datagram& datagram, Packet& last, std::uint32_t position) {
    Packet whole;
    while (datagram.pieces != nullptr && datagram.pieces->position < position) take_first(datagram, whole);
    join(whole, std::move(last));
    while (datagram.pieces != nullptr) take_first(datagram, whole);
    whole.hold(Holder::stack);
    last = std::move(whole);
}

Verdict Reassembly::add(Packet& payload, ReceivedHeader& arrival) {
    const std::uint32_t begin = arrival.place.offset;
    const std::uint32_t end = begin + u32(payload.size());
    const bool is_last = !arrival.place.has_more;
    if (payload.empty() || (!is_last && payload.size() % 8 != 0)) return Verdict::malformed;
    Datagram* datagram = find_or_start(arrival);
    if (datagram == nullptr) return Verdict::no_memory;

    Verdict verdict = check_place(*datagram, begin, end, is_last);
    if (verdict == Verdict::fragment_duplicate) return verdict;
    if (verdict != Verdict::handled) {  // Overlaps serve only to deceive, so nothing of this one is trusted.
        context_.count(Eviction::reassembly_invalid, discard(*datagram));
        return verdict;
    }
    if (is_last) datagram->length = end;
    merge(datagram->arrival, arrival, can_replay && context_.config.reassembly.trusts_any_fragment);
    if (datagram->received + payload.size() == datagram->length) {
        complete(*datagram, payload, begin);
        arrival = datagram->arrival;
    } else {
        current_ = datagram;
        verdict = keep(*datagram, std::move(payload), begin);
        current_ = nullptr;
    }
    if (datagram->pieces == nullptr) discard(*datagram);
    return verdict;
}

/// Says how many fragments went with it.
std::size_t Reassembly::discard(Datagram& datagram) {
    std::size_t fragments = 0;
    Packet discarded;
    for (; datagram.pieces != nullptr; ++fragments) take_first(datagram, discarded);
    Datagram** link = &oldest_;
    while (*link != &datagram) link = &(*link)->newer;
    *link = datagram.newer;
    datagrams_.destroy(&datagram);
    return fragments;
}

bool Reassembly::evict_oldest(Resource wanted) {
    Datagram* victim = oldest_ != nullptr && oldest_ == current_ ? oldest_->newer : oldest_;
    if (victim == nullptr) return false;
    context_.policy.report(wanted, Shortage::evicted);
    context_.count(Eviction::reassembly_pressure, discard(*victim));
    return true;
}

Packet Reassembly::expire_oldest(ReceivedHeader& arrival) {
    arrival = oldest_->arrival;
    Packet first;
    if (oldest_->pieces->position == 0) take_first(*oldest_, first);
    context_.count(Eviction::reassembly_timeout, discard(*oldest_) + (first.empty() ? 0 : 1));
    return first;
}

void Reassembly::clear() {
    while (oldest_ != nullptr) discard(*oldest_);
}

}  // namespace pbufkit::detail
