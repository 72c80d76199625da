#pragma once

#include <algorithm>
#include <span>

#include "pbufkit/detail/align.hpp"
#include "pbufkit/mem/result.hpp"
#include "pbufkit/stack/address.hpp"

namespace pbufkit::detail {

/// RFC 1112, section 6.4.
constexpr MacAddress mac_of_group(Ipv4Address group) {
    return {{0x01, 0x00, 0x5E, u8(group.value >> 16U & 0x7FU), u8(group.value >> 8U), u8(group.value)}};
}

/// RFC 2464, section 7.
constexpr MacAddress mac_of_group(const Ipv6Address& group) {
    return {{0x33, 0x33, group.octets[12], group.octets[13], group.octets[14], group.octets[15]}};
}

/// The multicast groups that the application has joined.
template <class Address>
class Groups {
public:
    static constexpr std::size_t capacity = 4;

    [[nodiscard]] std::span<const Address> all() const { return {groups_.data(), count_}; }
    [[nodiscard]] bool has(const Address& group) const { return std::ranges::count(all(), group) != 0; }

    Status add(const Address& group) {
        if (!group.is_multicast()) return Error::out_of_range;
        if (has(group)) return {};
        if (count_ == capacity) return Error::groups_full;
        groups_[count_++] = group;
        return {};
    }

    /// Says whether it was there.
    bool remove(const Address& group) {
        const auto end = groups_.begin() + count_;
        if (std::remove(groups_.begin(), end, group) == end) return false;
        --count_;
        return true;
    }

private:
    std::array<Address, capacity> groups_{};
    std::uint8_t count_ = 0;
};

}  // namespace pbufkit::detail
