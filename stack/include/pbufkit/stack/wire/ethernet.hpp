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

    [[nodiscard]] std::size_t size() const { return std::size_t{4} * count; }
};

/// A header where it lies, for those who need few of its fields.
class EthernetView {
public:
    static constexpr std::size_t min_size = 14;
    static constexpr std::size_t max_size = 22;

    /// Of `length`, no more than `max_size` bytes are read.
    [[nodiscard]] bool read(const std::byte* at, std::size_t length) {
        at_ = at;
        for (size_ = min_size; size_ <= length; size_ += 4) {
            type_ = get16(at + size_ - 2);
            if (type_ == ethertype::ipv4 || !ethertype::is_vlan(type_) || size_ == max_size) return true;
        }
        return false;
    }

    [[nodiscard]] std::size_t size() const { return size_; }
    [[nodiscard]] std::uint16_t type() const { return type_; }
    [[nodiscard]] MacAddress destination() const { return get_mac(at_); }
    [[nodiscard]] MacAddress source() const { return get_mac(at_ + 6); }
    [[nodiscard]] bool is_for_group() const { return (get8(at_) & 1U) != 0; }
    [[nodiscard]] const std::byte* payload() const { return at_ + size_; }
    [[nodiscard]] VlanTags tags() const {
        return {{size_ > min_size ? get32(at_ + 12) : 0, size_ == max_size ? get32(at_ + 16) : 0},
                static_cast<std::uint8_t>((size_ - min_size) / 4)};
    }

private:
    const std::byte* at_;
    std::size_t size_;
    std::uint16_t type_;
};

/// Gives the place behind it.
inline std::byte* put_ethernet_header(std::byte* at, const MacAddress& destination, const MacAddress& source,
                                      const VlanTags& vlan, std::uint16_t type) {
    put_mac(at, destination);
    put_mac(at + 6, source);
    at += 12;
    for (std::size_t i = 0; i != vlan.count; ++i, at += 4) put32(at, vlan.tags[i]);
    put16(at, type);
    return at + 2;
}

struct EthernetHeader {
    static constexpr std::size_t min_size = EthernetView::min_size;
    static constexpr std::size_t max_size = EthernetView::max_size;

    MacAddress destination;
    MacAddress source;
    VlanTags vlan;
    std::uint16_t type = 0;

    [[nodiscard]] std::size_t size() const { return min_size + vlan.size(); }

    [[nodiscard]] bool read(Bytes bytes) {
        EthernetView view;
        if (!view.read(bytes.data(), bytes.size())) return false;
        std::memcpy(destination.octets.data(), bytes.data(), sizeof destination);
        std::memcpy(source.octets.data(), &bytes[sizeof destination], sizeof source);
        vlan = view.tags();
        type = view.type();
        return true;
    }

    void write(std::byte* at) const { put_ethernet_header(at, destination, source, vlan, type); }
};

}  // namespace pbufkit::wire
