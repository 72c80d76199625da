#include "pbufkit/stack/detail/link/neighbour_cache.hpp"

namespace pbufkit::detail {
namespace {

constexpr Time request_interval = 1s;  // RFC 1122, section 2.3.2.1
constexpr std::uint8_t max_requests = 3;

}  // namespace

NeighbourCache::NeighbourCache(Context& context, const Ethernet& ethernet, Resolver& resolver,
                               Carver& storage)
    : context_(context),
      ethernet_(ethernet),
      resolver_(resolver),
      entries_(storage.array<Entry>(context.config.arp.entries)),
      waiters_(storage.array<Waiter>(context.config.arp.waiting_packets)) {
    context.policy.add_evictable(Holder::arp_queue, *this);
}

NeighbourCache::Entry* NeighbourCache::find(IpAddress address) {
    if (takes_short_cuts && last_found_ != nullptr && last_found_->address == address) return last_found_;
    for (Entry& entry : entries_) {
        if (entry.address == address) return last_found_ = &entry;
    }
    return nullptr;
}

NeighbourCache::Entry* NeighbourCache::find_fresh(IpAddress address) {
    Entry* entry = find(address);
    if (entry == nullptr || !entry->resolved || context_.now - entry->updated < entry_lifetime) return entry;
    *entry = {};
    return nullptr;
}

/// Takes a vacant entry, or else the oldest. Unanswered requests displace one another rather than known
/// neighbours, once they have a quarter of the cache, so forged senders cannot flush it.
NeighbourCache::Entry* NeighbourCache::replace_entry(IpAddress address) {
    std::array<Entry*, 2> oldest{};  // Unresolved, resolved.
    std::size_t unresolved = 0;
    Entry* victim = find({});
    if (victim == nullptr) {
        for (Entry& entry : entries_) {
            Entry*& candidate = oldest[entry.resolved ? 1 : 0];
            if (candidate == nullptr || entry.updated < candidate->updated) candidate = &entry;
            unresolved += entry.resolved ? 0 : 1;
        }
        victim = unresolved != 0 && unresolved >= entries_.size() / 4 ? oldest[0] : oldest[1];
        if (victim == nullptr) return nullptr;
        if (const std::size_t lost = release_waiters(victim->address, nullptr); lost != 0) {
            context_.count(Eviction::arp_timeout, lost);
        }
    }
    *victim = {.address = address, .link = ethernet_.broadcast(), .updated = context_.now};
    return victim;
}

void NeighbourCache::learn(IpAddress address, const LinkAddress& link) {
    if (link.mac.is_group()) return;
    Entry* entry = find(address);
    if (entry == nullptr) entry = replace_entry(address);
    if (entry == nullptr) return;
    entry->link = link;
    entry->resolved = true;
    entry->requests = 0;
    entry->updated = context_.now;
    if (waiting_ != 0) release_waiters(address, &link);
}

void NeighbourCache::request(Entry& entry) {
    ++entry.requests;
    resolver_.solicit(entry.address, entry.link);
    if (entry.resolved) return;
    entry.updated = context_.now;
    next_retry_ = earliest(next_retry_, context_.now + request_interval);
}

Result<const LinkAddress*> NeighbourCache::resolve(IpAddress address) {
    Entry* entry = find_fresh(address);
    if (entry == nullptr) entry = replace_entry(address);
    if (entry == nullptr) return Error::no_route;
    if (entry->requests == 0 && (!entry->resolved || context_.now - entry->updated >= refresh_after)) {
        request(*entry);
    }
    if (!entry->resolved) return Error::would_block;
    return &entry->link;
}

Status NeighbourCache::wait(Packet&& payload, Route route, IpAddress next_hop) {
    if (const Status copied = context_.store.copy_if_borrowed(payload, Place::heap, Holder::arp_queue);
        !copied)
        return copied;
    const Charge charge = payload.charge();
    const auto has_room = [&] {
        return waiting_ < waiters_.size() &&
               waiting_heap_bytes_ + charge.heap_bytes <= context_.policy.neighbour_queue_limit();
    };
    while (!has_room() && evict_one()) {
    }
    if (!has_room() || !context_.policy.make_room(charge, Holder::arp_queue)) {
        context_.policy.report_over_budget(charge);
        context_.count(Eviction::reply_unsent);
        return Error::over_budget;
    }
    context_.policy.charge(charge);
    payload.hold(Holder::arp_queue);
    waiting_heap_bytes_ += charge.heap_bytes;
    waiters_[waiting_++] = {std::move(payload), route, next_hop, charge};
    return {};
}

void NeighbourCache::remove_waiter(std::size_t index) {
    context_.policy.refund(waiters_[index].charge);
    waiting_heap_bytes_ -= waiters_[index].charge.heap_bytes;
    for (--waiting_; index < waiting_; ++index) waiters_[index] = std::move(waiters_[index + 1]);
    waiters_[index].payload = {};
}

/// Sends the datagrams that wait for `next_hop` or, with no `link`, throws them away. Says how many.
std::size_t NeighbourCache::release_waiters(IpAddress next_hop, const LinkAddress* link) {
    const std::size_t before = waiting_;
    for (std::size_t index = 0; index < waiting_;) {
        if (waiters_[index].next_hop != next_hop) {
            ++index;
            continue;
        }
        Waiter& waiter = waiters_[index];
        if (link != nullptr) resolver_.send_resolved(std::move(waiter.payload), waiter.route, *link);
        remove_waiter(index);
    }
    return before - waiting_;
}

bool NeighbourCache::evict_one() {
    if (waiting_ == 0) return false;
    context_.policy.report(waiters_[0].charge.buffers != 0 ? Resource::pbuf_pool : Resource::heap,
                           Shortage::evicted);
    context_.count(Eviction::arp_pressure);
    remove_waiter(0);
    return true;
}

void NeighbourCache::advance() {
    if (next_retry_ > context_.now) return;
    next_retry_ = never;
    for (Entry& entry : entries_) {
        if (entry.resolved || entry.requests == 0) continue;
        if (const Time due = entry.updated + request_interval; due > context_.now) {
            next_retry_ = earliest(next_retry_, due);
        } else if (entry.requests < max_requests) {
            request(entry);
        } else {
            context_.count(Eviction::arp_timeout, release_waiters(entry.address, nullptr));
            entry = {};
        }
    }
}

void NeighbourCache::clear() {
    while (waiting_ != 0) remove_waiter(waiting_ - 1);
    std::fill(entries_.begin(), entries_.end(), Entry{});
    next_retry_ = never;
}

}  // namespace pbufkit::detail
