// Ethernet, ARP, IPv4, IPv6, ICMP, UDP and TCP, with no I/O, clock or memory of its own.
#pragma once

#include "pbufkit/stack/config.hpp"
#include "pbufkit/stack/link.hpp"
#include "pbufkit/stack/tcp.hpp"
#include "pbufkit/stack/udp.hpp"

namespace pbufkit {

class Stack : detail::Pinned {
public:
    using Config = StackConfig;

    static constexpr std::size_t storage_size(const Config& config) {
        return detail::Ip::storage_size(config) + detail::PortTable::storage_size(config.udp_bindings) +
               detail::TcpContext::storage_size(config.tcp);
    }

    /// Budgets are set from the pool buffers that are free now, so let the driver fill its ring first.
    /// A table for which `storage` has no room has capacity 0, and `status` says so. A `Host` owns its
    /// storage.
    Stack(Store& store, Link& link, std::span<std::byte> storage, const Config& config)
        : Stack(store, link, detail::Carver(storage), config) {}
    /// Frees everything, without sending or calling handlers.
    ~Stack();

    /// Fails as `Store::status` does, as `storage_too_small` if the stack was given less than its
    /// `storage_size`, and as `out_of_range` for an address, prefix, VLAN or MTU that no station can have.
    [[nodiscard]] Status status() const {
        if (const Status store = context_.store.status(); !store) return store;
        if (!context_.has_storage) return Error::storage_too_small;
        return detail::is_possible(context_.config) ? Error::none : Error::out_of_range;
    }

    /// Copies one Ethernet frame into the pool, and handles it. If the pool has no room for it, even after
    /// `reclaim`, the verdict is `no_buffer`.
    Verdict receive(std::span<const std::byte> frame, Time now, Verified verified = {});
    /// Handles one Ethernet frame, after any timers that are due. One from another store is `malformed`.
    Verdict input(Packet&& frame, Time now, Verified verified = {});

    /// Sets the time and runs the timers that are due. Call it before `udp()` or `tcp()` outside a handler.
    void advance(Time now) {
        if (now.count() >= context_.next_timer.count()) return run_timers(now);
        context_.now = now;
    }
    /// When `advance` next has work, or `never`.
    [[nodiscard]] Time next_deadline() const {
        if (detail::has_ipv6 && context_.next_timer == never) return never;  // It spares asking five tables.
        return detail::earliest(ip_.next_deadline(), tcp_.tcp_context_.table.next_deadline());
    }

    /// For the driver, when the pool is too low for a frame: under `Policy::fair`, throws away what peers can
    /// send again until `buffers` are free. Says whether they are.
    bool reclaim(std::size_t buffers) { return context_.policy.reclaim(buffers); }

    /// For the driver, once it has room again after `Link::has_room` said no. Calling it more often is
    /// harmless.
    void resume_sending(Time now);
    /// For the driver. The link starts as up. While it is down TCP waits, and other frames are counted as
    /// lost. When it comes up the stack announces its addresses and groups.
    void set_link_up(bool is_up, Time now);
    [[nodiscard]] bool is_link_up() const { return context_.ethernet.is_up(); }

    /// Resets every connection and empties every queue.
    void shut_down();

    [[nodiscard]] Ipv4Address address() const { return context_.config.address; }
    /// Changes the address, as a DHCP client must, and announces it by ARP. 0 means none. A new address
    /// resets every connection; listeners and bindings stay. One that no station can have is `out_of_range`.
    Status set_address(Ipv4Address address, std::uint8_t prefix_length, Ipv4Address gateway = {});

#if PBUFKIT_IPV6
    /// The link-local address, then the configured ones in their order. The other places are vacant, or have
    /// addresses from routers.
    [[nodiscard]] std::span<const Ipv6Assignment> addresses6() const { return ip_.ipv6().addresses(); }
#endif

    Udp& udp() { return udp_; }
    Tcp& tcp() { return tcp_; }
    [[nodiscard]] Store& store() const { return context_.store; }
    [[nodiscard]] Time now() const { return context_.now; }

    /// Give this to any `PacketQueue` in which you keep received packets, so it cannot make the stack deaf.
    Budget& budget() { return context_.policy.budget(); }
    /// Evicts what peers can send again until `budget()` has room for `packet`. If not, that is a failure.
    Status make_room_for(const Packet& packet);

    [[nodiscard]] std::size_t count(Verdict verdict) const {
        return verdicts_[static_cast<std::size_t>(verdict)];
    }
    [[nodiscard]] std::size_t count(Eviction eviction) const {
        return context_.evicted[static_cast<std::size_t>(eviction)];
    }

private:
    Stack(Store& store, Link& link, detail::Carver&& storage, const Config& config);

    /// The most that Ethernet, IPv4 and a transport read of a frame.
    using Headers = std::array<std::byte, wire::EthernetView::max_size + wire::Ipv4Header::max_size +
                                              detail::longest_transport_header>;

    Verdict tally(Verdict verdict);
    Verdict handle(Packet& frame, Verified verified);
    Verdict deliver(Packet& payload, detail::Ipv4Arrival& arrival);
    Verdict handle_ipv6(Packet& packet, const wire::EthernetView& frame, Verified verified);
    void run_timers(Time now);

    detail::Context context_;
    detail::Ip ip_;
    Udp udp_;
    Tcp tcp_;
    std::array<std::size_t, detail::verdict_count> verdicts_{};
};

}  // namespace pbufkit
