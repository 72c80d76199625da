#include "pbufkit/stack/detail/link/neighbour_cache.hpp"

#include "pbufkit/stack/wire/arp.hpp"

namespace pbufkit::detail {
namespace {

using wire::ArpMessage;

constexpr Time entry_lifetime = 300s;
constexpr Time refresh_after = 270s;  // An entry in use is renewed before it expires, so traffic never waits.
constexpr Time request_interval = 1s;
constexpr std::uint8_t max_requests = 3;

}  // namespace

Arp::Arp(Context& context, Carver& storage)
    : context_(context),
      entries_(storage.array<Entry>(context.config.arp.entries)),
      waiters_(storage.array<Waiter>(context.config.arp.waiting_packets)) {}

Arp::Entry* Arp::find(Ipv4Address address) {
    if (takes_short_cuts && last_found_ != nullptr && last_found_->address == address) return last_found_;
    for (Entry& entry : entries_) {
        if (entry.address == address) return last_found_ = &entry;
    }
    return nullptr;
}

Arp::Entry* Arp::find_fresh(Ipv4Address address) {
    Entry* entry = find(address);
    if (entry == nullptr || !entry->resolved || context_.now - entry->updated < entry_lifetime) return entry;
    *entry = {};
    return nullptr;
}

/// Takes a vacant entry, or else the oldest. Unanswered requests displace one another rather than known
/// neighbours, once they have a quarter of the cache, so forged senders cannot flush it.
Arp::Entry* Arp::replace_entry(Ipv4Address address) {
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
    *victim = {.address = address, .link = {MacAddress::broadcast(), last_vlan_}, .updated = context_.now};
    return victim;
}

void Arp::learn(Ipv4Address address, const LinkAddress& link) {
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

Verdict Arp::input(const Packet& message, const wire::EthernetHeader& frame) {
    std::array<std::byte, ArpMessage::size> scratch;
    ArpMessage arp;
    if (!arp.read(peek(message, scratch)) || arp.sender_mac.is_group()) return Verdict::malformed;
    const bool for_us = arp.target == context_.config.address;
    const LinkAddress sender{arp.sender_mac, frame.vlan};
    const bool learnt = arp.sender.is_unicast() && (for_us || find(arp.sender) != nullptr);
    if (learnt) learn(arp.sender, sender);
    if (for_us && arp.operation == ArpMessage::request) send_message(ArpMessage::reply, arp.sender, sender);
    return for_us || learnt ? Verdict::handled : Verdict::not_for_us;
}

void Arp::send_message(std::uint16_t operation, Ipv4Address target, const LinkAddress& to) {
    const StackConfig& self = context_.config;
    const wire::EthernetHeader ethernet{to.mac, self.mac, to.vlan, wire::ethertype::arp};
    const MacAddress target_mac = operation == ArpMessage::reply ? to.mac : MacAddress{};
    Packet frame;
    std::byte* bytes = context_.prepend_header(frame, ethernet.size() + ArpMessage::size, 0);
    if (bytes == nullptr) return;
    ethernet.write(bytes);
    ArpMessage{operation, self.mac, self.address, target_mac, target}.write(bytes + ethernet.size());
    context_.link.transmit(std::move(frame));
}

void Arp::request(Entry& entry) {
    ++entry.requests;
    send_message(ArpMessage::request, entry.address, entry.link);
    if (entry.resolved) return;
    entry.updated = context_.now;
    next_retry_ = std::min(next_retry_, context_.now + request_interval);
}

Status Arp::send(Packet&& payload, Route route) {
    const Entry* entry = last_found_;
    if (takes_short_cuts && entry != nullptr && entry->address == route.destination && entry->resolved &&
        context_.now - entry->updated < refresh_after) [[likely]] {
        return transmit_datagram(context_, std::move(payload), route, entry->link);
    }
    return resolve_then_send(std::move(payload), route);
}

Status Arp::resolve_then_send(Packet&& payload, Route route) {
    if (context_.is_broadcast(route.destination)) {
        return transmit_datagram(context_, std::move(payload), route, {MacAddress::broadcast(), last_vlan_});
    }
    if (!route.destination.is_unicast()) return Error::no_route;
    const bool direct = context_.is_on_link(route.destination) || find_fresh(route.destination) != nullptr;
    const Ipv4Address next_hop = direct ? route.destination : context_.config.gateway;
    if (!next_hop.is_unicast()) return Error::no_route;

    Entry* entry = find_fresh(next_hop);
    if (entry == nullptr) entry = replace_entry(next_hop);
    if (entry == nullptr) return Error::no_route;
    if (entry->requests == 0 && (!entry->resolved || context_.now - entry->updated >= refresh_after)) {
        request(*entry);
    }
    if (entry->resolved) return transmit_datagram(context_, std::move(payload), route, entry->link);
    return wait(std::move(payload), route, next_hop);
}

Status Arp::wait(Packet&& payload, Route route, Ipv4Address next_hop) {
    if (payload.is_borrowed()) {
        if (const Status copied = payload.unshare(Place::heap, Holder::arp_queue); !copied) return copied;
    }
    const Charge charge = payload.charge();
    const auto has_room = [&] {
        return waiting_ < waiters_.size() &&
               waiting_heap_bytes_ + charge.heap_bytes <= context_.budget.limit().heap_bytes / 4 * 3;
    };
    while (!has_room() && evict_oldest()) {
    }
    if (!has_room() || !context_.make_room(charge, Holder::arp_queue) ||
        !context_.budget.try_charge(charge)) {
        context_.report(charge, Shortage::over_budget);
        context_.count(Eviction::reply_unsent);
        return Error::over_budget;
    }
    payload.hold(Holder::arp_queue);
    waiting_heap_bytes_ += charge.heap_bytes;
    waiters_[waiting_++] = {std::move(payload), route, next_hop, charge};
    return {};
}

void Arp::remove_waiter(std::size_t index) {
    context_.budget.refund(waiters_[index].charge);
    waiting_heap_bytes_ -= waiters_[index].charge.heap_bytes;
    for (--waiting_; index < waiting_; ++index) waiters_[index] = std::move(waiters_[index + 1]);
    waiters_[index].payload = {};
}

/// Sends the datagrams that wait for `next_hop` or, with no `link`, throws them away. Says how many.
std::size_t Arp::release_waiters(Ipv4Address next_hop, const LinkAddress* link) {
    const std::size_t before = waiting_;
    for (std::size_t index = 0; index < waiting_;) {
        if (waiters_[index].next_hop != next_hop) {
            ++index;
            continue;
        }
        Waiter& waiter = waiters_[index];
        if (link != nullptr) {
            (void)transmit_datagram(context_, std::move(waiter.payload), waiter.route, *link);
        }
        remove_waiter(index);
    }
    return before - waiting_;
}

bool Arp::evict_oldest() {
    if (waiting_ == 0) return false;
    context_.report(waiters_[0].charge.buffers != 0 ? Resource::pbuf_pool : Resource::heap,
                    Shortage::evicted);
    context_.count(Eviction::arp_pressure);
    remove_waiter(0);
    return true;
}

void Arp::advance() {
    if (next_retry_ > context_.now) return;
    next_retry_ = never;
    for (Entry& entry : entries_) {
        if (entry.resolved || entry.requests == 0) continue;
        if (const Time due = entry.updated + request_interval; due > context_.now) {
            next_retry_ = std::min(next_retry_, due);
        } else if (entry.requests < max_requests) {
            request(entry);
        } else {
            context_.count(Eviction::arp_timeout, release_waiters(entry.address, nullptr));
            entry = {};
        }
    }
}

void Arp::clear() {
    while (waiting_ != 0) remove_waiter(waiting_ - 1);
    std::fill(entries_.begin(), entries_.end(), Entry{});
    next_retry_ = never;
}

}  // namespace pbufkit::detail
