#pragma once

#include "pbufkit/stack/detail/context.hpp"
#include "pbufkit/stack/link.hpp"
#include "pbufkit/stack/wire/ethernet.hpp"

namespace pbufkit::detail {

/// How a neighbour is reached.
struct LinkAddress {
    MacAddress mac;
    wire::VlanTags vlan;
};

/// Ethernet framing and the VLAN, between the driver and the network layers.
class Ethernet : Pinned {
public:
    Ethernet(Context& context, Link& driver) : context_(context), driver_(driver) {}

    /// Reads a frame's header and, if the frame is for this station, takes it off.
    Verdict input(Packet& frame, wire::EthernetHeader& header) const {
        std::array<std::byte, wire::EthernetHeader::max_size> scratch;
        if (!header.read(peek(frame, scratch))) return Verdict::malformed;
        if (header.type == wire::ethertype::ipv6 && !uses_ipv6(context_.config))
            return Verdict::ipv6_not_handled;
        if (header.destination != context_.config.mac && !header.destination.is_group()) {
            return Verdict::not_for_us;
        }
        if (!is_our_vlan(header.vlan)) return Verdict::not_for_us;
        drop_header(frame, header.size());
        return Verdict::handled;
    }

    /// Puts the Ethernet header and `size` more bytes in front of the packet, in one step so that they need
    /// one segment at most. Gives those bytes, or null if there is no memory.
    std::byte* push_headers(Packet& packet, std::size_t size, std::uint16_t type,
                            const LinkAddress& to) const {
        const wire::EthernetHeader header{to.mac, context_.config.mac, to.vlan, type};
        std::byte* bytes = context_.push_header(packet, header.size() + size, 0);
        if (bytes == nullptr) return nullptr;
        header.write(bytes);
        return bytes + header.size();
    }

    void transmit(Packet&& frame) const {
        PacketAccess::take_back_headroom(frame);
        driver_.transmit(std::move(frame));
    }

    [[nodiscard]] LinkAddress broadcast() const {
        const std::uint16_t vlan = context_.config.vlan;
        return {MacAddress::broadcast(), {{customer_tag | vlan}, u8(vlan != 0 ? 1 : 0)}};
    }

private:
    static constexpr std::uint32_t customer_tag = 0x8100'0000;
    static constexpr std::uint32_t identifier_bits = 0xFFF;

    /// A tag with identifier 0 gives only a priority, so its frame counts as untagged.
    [[nodiscard]] bool is_our_vlan(const wire::VlanTags& vlan) const {
        const std::uint32_t identifier = vlan.count == 0 ? 0 : vlan.tags[0] & identifier_bits;
        return (vlan.count < 2 && identifier == context_.config.vlan) ||
               (can_replay && context_.config.accepts_any_vlan);
    }

    Context& context_;
    Link& driver_;
};

}  // namespace pbufkit::detail
