#pragma once

#include "pbufkit/stack/wire/bytes.hpp"

namespace pbufkit::wire {

namespace ethertype {
inline constexpr std::uint16_t ipv4 = 0x0800;
inline constexpr std::uint16_t arp = 0x0806;
inline constexpr std::uint16_t ipv6 = 0x86DD;

/// 802.1Q, 802.1ad, and the QinQ type that came before it.
constexpr bool is_vlan(std::uint16_t type) { return type == 0x8100 || type == 0x88A8 || type == 0x9100; }
}  // namespace ethertype

/// A frame's VLAN tags, each with its type, outermost first. Replies carry the same.
struct VlanTags {
    std::array<std::uint32_t, 2> tags{};
    std::uint8_t count = 0;
};

struct EthernetHeader {
    static constexpr std::size_t min_size = 14;
    static constexpr std::size_t max_size = 22;

    MacAddress destination;
    MacAddress source;
    VlanTags vlan;
    std::uint16_t type = 0;

    [[nodiscard]] std::size_t size() const { return min_size + std::size_t{4} * vlan.count; }

    [[nodiscard]] bool read(Bytes bytes) {
        if (bytes.size() < min_size) return false;
        const std::byte* at = bytes.data();
        destination = get_mac(at);
        source = get_mac(at + 6);
        vlan.count = 0;
        for (type = get16(at + 12); ethertype::is_vlan(type) && vlan.count < vlan.tags.size();) {
            const std::size_t tag = size() - 2;
            if (bytes.size() < tag + 6) return false;
            vlan.tags[vlan.count++] = get32(at + tag);
            type = get16(at + tag + 4);
        }
        return true;
    }

    void write(std::byte* at) const {
        put_mac(at, destination);
        put_mac(at + 6, source);
        for (std::size_t i = 0; i < vlan.count; ++i) put32(at + 12 + 4 * i, vlan.tags[i]);
        put16(at + size() - 2, type);
    }
};

}  // namespace pbufkit::wire
