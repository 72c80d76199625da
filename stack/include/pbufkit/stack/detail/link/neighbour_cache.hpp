#pragma once

#include "pbufkit/stack/detail/ipv4/ipv4.hpp"

namespace pbufkit::detail {

/// The neighbour cache, and the datagrams that wait for it. Every datagram leaves through `send`.
class Arp : Pinned {
public:
    static constexpr std::size_t storage_size(const ArpConfig& config) {
        return Carver::array_size<Entry>(config.entries) + Carver::array_size<Waiter>(config.waiting_packets);
    }

    Arp(Context& context, Carver& storage);

    PBUFKIT_SIDE_PATH Verdict input(const Packet& message, const wire::EthernetHeader& frame);
    /// Notes where an IPv4 frame came from.
    void heard(Ipv4Address sender, const wire::EthernetHeader& frame) {
        last_vlan_ = frame.vlan;
        const bool cannot_ask = context_.config.arp.learn_from_frames || !context_.is_on_link(sender);
        if (cannot_ask && sender.is_unicast()) learn(sender, {frame.source, frame.vlan});
    }

    /// Whatever is left of the payload afterwards is of no use.
    Status send(Packet&& payload, Route route);

    void advance();
    [[nodiscard]] Time next_deadline() const { return next_retry_; }
    /// Throws away the datagram that has waited longest, if there is one.
    bool evict_oldest();
    void clear();

private:
    struct Entry {
        Ipv4Address address;  // 0 while vacant.
        LinkAddress link;
        bool resolved = false;
        std::uint8_t requests = 0;  // Since the last answer.
        Time updated{};             // The last answer, or while unresolved the last request.
    };

    struct Waiter {
        Packet payload;
        Route route;
        Ipv4Address next_hop;
        Charge charge;
    };

    Entry* find(Ipv4Address address);
    /// Forgets an entry that has expired.
    Entry* find_fresh(Ipv4Address address);
    Entry* replace_entry(Ipv4Address address);
    PBUFKIT_SIDE_PATH void learn(Ipv4Address address, const LinkAddress& link);
    void request(Entry& entry);
    void send_message(std::uint16_t operation, Ipv4Address target, const LinkAddress& to);
    PBUFKIT_SIDE_PATH Status resolve_then_send(Packet&& payload, Route route);
    Status wait(Packet&& payload, Route route, Ipv4Address next_hop);
    void remove_waiter(std::size_t index);
    std::size_t release_waiters(Ipv4Address next_hop, const LinkAddress* link);

    Context& context_;
    std::span<Entry> entries_;
    std::span<Waiter> waiters_;  // Oldest first.
    std::size_t waiting_ = 0;
    std::uint32_t waiting_heap_bytes_ = 0;
    Entry* last_found_ = nullptr;
    wire::VlanTags last_vlan_;  // Requests go to the VLAN that spoke last.
    Time next_retry_ = never;
};

}  // namespace pbufkit::detail
