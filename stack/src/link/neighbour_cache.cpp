#include "pbufkit/stack/detail/link/neighbour_cache.hpp"

namespace pbufkit::detail {
namespace {

constexpr Time request_interval = 1s;  // RFC 1122, section 2.3.2.1
constexpr std::uint8_t max_requests = 3;
constexpr Time delay_before_probe = 5s;  // RFC 4861, section 10

}  // namespace

template <class Protocol>
NeighbourCache<Protocol>::NeighbourCache(Context& context, Resolver& resolver, Carver& storage,
                                         std::size_t entries, std::size_t waiters)
    : context_(context),
      resolver_(resolver),
      entries_(storage.array<Entry>(entries)),
      waiters_(storage.array<Waiter>(waiters)) {
    context.policy.add_evictable(Protocol::queue, *this);
}

template <class Protocol>
auto NeighbourCache<Protocol>::find(Address address) -> Entry* {
    if (last_found_ != nullptr && last_found_->address == address) return last_found_;
    for (Entry& entry : entries_) {
        if (entry.address == address) return last_found_ = &entry;
    }
    return nullptr;
}

template <class Protocol>
auto NeighbourCache<Protocol>::find_fresh(Address address) -> Entry* {
    Entry* entry = find(address);
    if (entry == nullptr || !entry->resolved || context_.now - entry->updated < Protocol::lifetime)
        return entry;
    forget(*entry);
    return nullptr;
}

/// Takes a vacant entry, or else the oldest. Neighbours that have never answered displace one another rather
/// than those that have, once they have a quarter of the cache, so forged senders cannot flush it.
template <class Protocol>
auto NeighbourCache<Protocol>::replace_entry(Address address) -> Entry* {
    Entry* victim = find({});
    if (victim == nullptr) {
        const auto is_silent = [](const Entry& entry) {
            return !entry.resolved || (Protocol::probes && entry.is_hearsay);
        };
        const auto silent = static_cast<std::size_t>(std::ranges::count_if(entries_, is_silent));
        const bool takes_silent = silent != 0 && silent >= entries_.size() / 4;
        for (Entry& entry : entries_) {
            if (is_silent(entry) == takes_silent && (victim == nullptr || entry.updated < victim->updated))
                victim = &entry;
        }
        if (victim == nullptr) return nullptr;
    }
    forget(*victim);
    victim->address = address;
    victim->updated = context_.now;
    return victim;
}

template <class Protocol>
void NeighbourCache<Protocol>::forget(Entry& entry) {
    context_.count(Protocol::timeout, release_waiters(entry.address, nullptr));
    entry = {};
}

template <class Protocol>
void NeighbourCache<Protocol>::learn(Address address, const LinkAddress& link) {
    if (link.mac.is_group()) return;
    Entry* entry = find(address);
    if (entry == nullptr) entry = replace_entry(address);
    if (entry == nullptr) return;
    // Member by member, as a wider copy of what has just been written stalls the processor.
    entry->link.mac = link.mac;
    entry->link.vlan.count = link.vlan.count;
    if (link.vlan.count != 0) entry->link.vlan.tags = link.vlan.tags;
    entry->resolved = true;
    if (Protocol::probes) entry->is_hearsay = false;
    entry->requests = 0;
    entry->updated = context_.now;
    if (waiting_ != 0) release_waiters(address, &link);
}

template <class Protocol>
void NeighbourCache<Protocol>::overhear(Address address, const LinkAddress& link) {
    if (const LinkAddress* known = find_link(address);
        link.mac.is_group() || (known != nullptr && known->mac == link.mac))
        return;
    learn(address, link);
    distrust(address);
}

template <class Protocol>
void NeighbourCache<Protocol>::distrust(Address address) {
    if (Entry* entry = find(address); entry != nullptr && entry->resolved) entry->is_hearsay = true;
}

template <class Protocol>
void NeighbourCache<Protocol>::request(Entry& entry) {
    const bool only_waits = Protocol::probes && entry.resolved && entry.requests == 0;
    ++entry.requests;
    if (!only_waits)
        resolver_.solicit(entry.address, entry.resolved ? entry.link : context_.ethernet.broadcast());
    if (entry.resolved && !Protocol::probes) return;
    entry.updated = only_waits ? context_.now + delay_before_probe - request_interval : context_.now;
    next_retry_ = earliest(next_retry_, entry.updated + request_interval);
    context_.wake_by(next_retry_);
}

template <class Protocol>
auto NeighbourCache<Protocol>::resolve(Address address) -> Entry* {
    Entry* entry = find_fresh(address);
    if (entry == nullptr) entry = replace_entry(address);
    if (entry != nullptr && entry->requests == 0 && (!entry->resolved || !is_trusted(*entry)))
        request(*entry);
    return entry;
}

template <class Protocol>
Status NeighbourCache<Protocol>::send(Packet&& payload, const Route& route, Address next_hop) {
    const Entry* entry = resolve(next_hop);
    if (entry == nullptr) return Error::no_route;
    return entry->resolved ? resolver_.transmit(payload, route, entry->link) : wait(payload, route, next_hop);
}

template <class Protocol>
bool NeighbourCache<Protocol>::make_room(const Charge& charge) {
    MemoryPolicy& policy = context_.policy;
    while (waiting_ == waiters_.size() ||
           context_.waiting_heap_bytes + charge.heap_bytes > policy.neighbour_queue_limit()) {
        if (!evict_one() && !(has_ipv6 && policy.evict_waiting())) return false;
    }
    return policy.make_room(charge, Protocol::holder);
}

template <class Protocol>
Status NeighbourCache<Protocol>::wait(Packet& payload, const Route& route, Address next_hop) {
    if (const Status copied = context_.store.copy_if_borrowed(payload, Place::heap, Protocol::holder);
        !copied)
        return copied;
    const Charge charge = payload.charge();
    if (!make_room(charge)) {
        context_.policy.report_over_budget(charge);
        context_.count(Eviction::reply_unsent);
        return Error::over_budget;
    }
    context_.policy.charge(charge);
    payload.hold(Protocol::holder);
    context_.waiting_heap_bytes += charge.heap_bytes;
    Waiter& waiter = waiters_[waiting_++];
    waiter.payload = std::move(payload);
    waiter.route = route;
    waiter.next_hop = next_hop;
    waiter.charge = charge;
    return {};
}

template <class Protocol>
void NeighbourCache<Protocol>::remove_waiter(std::size_t index) {
    context_.policy.refund(waiters_[index].charge);
    context_.waiting_heap_bytes -= waiters_[index].charge.heap_bytes;
    for (--waiting_; index < waiting_; ++index) waiters_[index] = std::move(waiters_[index + 1]);
    waiters_[index].payload.reset();
}

/// Sends the datagrams that wait for `next_hop` or, with no `link`, throws them away. Says how many.
template <class Protocol>
std::size_t NeighbourCache<Protocol>::release_waiters(Address next_hop, const LinkAddress* link) {
    const std::size_t before = waiting_;
    for (std::size_t index = 0; index < waiting_;) {
        if (waiters_[index].next_hop != next_hop) {
            ++index;
            continue;
        }
        Waiter& waiter = waiters_[index];
        // Its sender has gone on, and a failure is counted.
        if (link != nullptr) static_cast<void>(resolver_.transmit(waiter.payload, waiter.route, *link));
        remove_waiter(index);
    }
    return before - waiting_;
}

template <class Protocol>
bool NeighbourCache<Protocol>::evict_one() {
    if (waiting_ == 0) return false;
    context_.policy.report(waiters_[0].charge.buffers != 0 ? Resource::pbuf_pool : Resource::heap,
                           Shortage::evicted);
    context_.count(Protocol::pressure);
    remove_waiter(0);
    return true;
}

template <class Protocol>
void NeighbourCache<Protocol>::advance() {
    if (next_retry_ > context_.now) return;
    next_retry_ = never;
    for (Entry& entry : entries_) {
        if ((entry.resolved && !Protocol::probes) || entry.requests == 0) continue;
        if (const Time due = entry.updated + request_interval; due > context_.now) {
            next_retry_ = earliest(next_retry_, due);
        } else if (entry.requests < max_requests + (Protocol::probes && entry.resolved ? 1 : 0)) {
            request(entry);
        } else {
            forget(entry);
        }
    }
}

template <class Protocol>
void NeighbourCache<Protocol>::clear() {
    while (waiting_ != 0) remove_waiter(waiting_ - 1);
    std::fill(entries_.begin(), entries_.end(), Entry{});
    next_retry_ = never;
}

template class NeighbourCache<Arp>;
#if PBUFKIT_IPV6
template class NeighbourCache<NeighbourDiscovery>;
#endif

}  // namespace pbufkit::detail
