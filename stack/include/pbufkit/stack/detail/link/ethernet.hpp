#pragma once

#include "pbufkit/stack/config.hpp"
#include "pbufkit/stack/detail/link/groups.hpp"
#include "pbufkit/stack/link.hpp"
#include "pbufkit/stack/verdict.hpp"
#include "pbufkit/stack/wire/ethernet.hpp"

namespace pbufkit::detail {

struct Context;

/// How a neighbour is reached.
struct LinkAddress {
    MacAddress mac;
    wire::VlanTags vlan;
};

inline LinkAddress sender_of(const wire::EthernetView& frame) { return {frame.source(), frame.tags()}; }

/// Ethernet framing and the VLAN, between the driver and the network layers.
///
/// Frames for which the driver has no room wait in a short backlog, as ARP, ICMP and the later fragments of a
/// datagram could not be made again. TCP can wait by itself, so it adds nothing to a backlog that has begun.
class Ethernet : Pinned {
public:
    Ethernet(Context& context, Link& driver, const StackConfig& config)
        : context_(context),
          driver_(driver),
          mac_(config.mac),
          vlan_(config.vlan),
          accepts_any_vlan_(config.accepts_any_vlan),
          broadcast_{MacAddress::broadcast(), {{customer_tag | vlan_}, u8(vlan_ != 0 ? 1 : 0)}} {}

    [[nodiscard]] bool is_for_us(const wire::EthernetView& frame) const {
        return (frame.destination() == mac_ || frame.is_for_group()) && is_our_vlan(frame);
    }

    /// Puts the Ethernet header and `size` more bytes in front of the packet, in one step so that they need
    /// one segment at most. Gives those bytes, or null if there is no memory.
    std::byte* push_headers(Packet& packet, std::size_t size, std::uint16_t type,
                            const LinkAddress& to) const;

    /// Whatever is left of the frame afterwards is of no use. A failure is counted.
    Status transmit(Packet& frame);
    /// Hands the driver what it has room for. Says whether a further frame would be next in line.
    PBUFKIT_SIDE_PATH bool flush();
    /// Whether it is up, and no frame waits.
    [[nodiscard]] bool is_clear() const { return !is_down_ && waiting_ == 0; }
    /// Datagrams leave half of the backlog to ARP and ICMP. A refusal is counted.
    Status admit_datagram() { return is_clear() ? Status{} : admit(backlog_.size() / 2); }
    void clear();

    void set_up(bool is_up);
    [[nodiscard]] bool is_up() const { return !is_down_; }
    [[nodiscard]] const LinkCapabilities& capabilities() const { return driver_.capabilities(); }
    [[nodiscard]] Link& driver() const { return driver_; }

    [[nodiscard]] const LinkAddress& broadcast() const { return broadcast_; }
    template <class Address>
    [[nodiscard]] LinkAddress group(const Address& address) const {
        return {mac_of_group(address), broadcast_.vlan};
    }

private:
    static constexpr std::uint32_t customer_tag = 0x8100'0000;
    static constexpr std::uint32_t identifier_bits = 0xFFF;

    /// A tag with identifier 0 gives only a priority, so its frame counts as untagged.
    [[nodiscard]] bool is_our_vlan(const wire::EthernetView& frame) const {
        constexpr std::size_t untagged = wire::EthernetView::min_size;
        const std::uint32_t identifier =
            frame.size() == untagged ? 0 : wire::get16(frame.payload() - 4) & identifier_bits;
        return (frame.size() <= untagged + 4 && identifier == vlan_) || (can_replay && accepts_any_vlan_);
    }

    [[gnu::noinline]] PBUFKIT_RARE Status fit_or_queue(Packet& frame);
    PBUFKIT_RARE Status admit(std::size_t most_waiting);
    bool gather(Packet& frame);

    Context& context_;
    Link& driver_;
    MacAddress mac_;
    std::uint16_t vlan_;
    bool is_down_ = false;
    std::uint8_t waiting_ = 0;
    bool accepts_any_vlan_;
    LinkAddress broadcast_;
    std::array<Packet, 8> backlog_;  // Oldest first.
};

}  // namespace pbufkit::detail
