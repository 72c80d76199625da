#pragma once

#include "pbufkit/stack/detail/ipv4/ipv4.hpp"
#include "pbufkit/stack/detail/ipv6/ipv6.hpp"

namespace pbufkit::detail {

/// The one way down for UDP and TCP, which know neither the address family nor how neighbours are found.
class Ip : Pinned {
public:
    static constexpr std::size_t storage_size(const StackConfig& config) {
        return Reassembly::storage_size(config.reassembly) + Ipv4::storage_size(config) +
               Ipv6::storage_size(config);
    }

    Ip(Context& context, Carver& storage)
        : context_(context),
          reassembly_(context, storage),
          ipv4_(context, reassembly_, storage),
          ipv6_(context, reassembly_, storage) {}

    Ipv4& ipv4() { return ipv4_; }
    Ipv6& ipv6() { return ipv6_; }
    [[nodiscard]] const Ipv6& ipv6() const { return ipv6_; }

    /// Sees to it that the path starts at one of the stack's addresses. Says whether it does.
    bool choose_source(Path& path) const { return !is_ipv6(path) || ipv6_.choose_source(path); }

    /// Whatever is left of the payload afterwards is of no use.
    Status send(Packet&& payload, const Path& path) {
        if (is_ipv6(path)) return ipv6_.send(std::move(payload), path);
        return ipv4_.send(std::move(payload), {{path.remote_address}, path.protocol});
    }

    [[nodiscard]] bool can_reach(const Path& path) const {
        return is_ipv6(path) ? ipv6_.can_reach(path) : ipv4_.can_reach({path.remote_address});
    }
    /// What a transport's header must leave free in front of it.
    static std::size_t headroom(const Path& path) {
        return is_ipv6(path) ? headroom::link + wire::Ipv6Header::size : headroom::ip;
    }
    /// The most that one packet carries, the transport's header included.
    [[nodiscard]] std::size_t largest_payload(const Path& path) const {
        return is_ipv6(path) ? ipv6_.largest_payload(path) : context_.config.mtu - wire::Ipv4Header::min_size;
    }
    /// Whether the hardware sums a TCP or UDP datagram of that length.
    [[nodiscard]] bool offloads_checksum(const Path& path, std::size_t length) const {
        return context_.ethernet.capabilities().transport_checksum && length <= largest_payload(path);
    }

    /// Tells the driver which multicast addresses to let in.
    void update_filter();
    /// Starts over on what may be another network.
    void on_link_up();

    void advance();
    [[nodiscard]] Time next_deadline() const {
        const Time deadline = earliest(ipv4_.next_deadline(), reassembly_.next_deadline());
        return has_ipv6 ? earliest(deadline, ipv6_.next_deadline()) : deadline;
    }
    /// Empties every queue, and forgets the neighbours.
    void clear();

private:
    Context& context_;
    Reassembly reassembly_;
    Ipv4 ipv4_;
    [[no_unique_address]] Ipv6 ipv6_;
};

}  // namespace pbufkit::detail
