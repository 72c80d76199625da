// The options at the end of neighbour discovery's messages (RFC 4861, section 4.6).
#pragma once

#include "pbufkit/pbuf/packet.hpp"
#include "pbufkit/stack/wire/bytes.hpp"

namespace pbufkit::detail::discovery {

inline constexpr std::uint8_t source_link_address = 1;
inline constexpr std::uint8_t target_link_address = 2;
inline constexpr std::uint8_t prefix_information = 3;
inline constexpr std::uint8_t link_mtu = 5;

inline constexpr std::size_t option_unit = 8;
inline constexpr std::size_t prefix_option_size = 32;

/// Calls `visit(type, bytes)` for each option from `at` on, with at most the bytes that a prefix has. Says
/// whether they fill the message exactly.
template <class Visitor>
bool for_each_option(const Packet& message, std::size_t at, Visitor visit) {
    std::array<std::byte, prefix_option_size> option;
    while (message.copy_out(at, std::span(option).first(option_unit))) {
        const std::size_t size = wire::get8(&option[1]) * option_unit;
        const std::span<std::byte> bytes = std::span(option).first(std::min(size, option.size()));
        if (size == 0 || !message.copy_out(at, bytes)) return false;
        visit(wire::get8(option.data()), wire::Bytes(bytes));
        at += size;
    }
    return at == message.size();
}

/// A message's fixed part, and the hardware address among its options.
template <std::size_t Size>
struct Message {
    std::array<std::byte, Size> bytes;
    std::optional<MacAddress> mac;

    [[nodiscard]] bool read(const Packet& message, std::uint8_t mac_option) {
        return message.copy_out(0, bytes) && wire::get8(&bytes[1]) == 0 &&
               for_each_option(message, Size, [&](std::uint8_t type, wire::Bytes option) {
                   if (type == mac_option) mac = wire::get_mac(&option[2]);
               });
    }
};

}  // namespace pbufkit::detail::discovery
