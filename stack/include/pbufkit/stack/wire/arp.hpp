#pragma once

#include "pbufkit/stack/wire/bytes.hpp"

namespace pbufkit::wire {

/// RFC 826, for IPv4 over Ethernet.
struct ArpMessage {
    static constexpr std::size_t size = 28;
    static constexpr std::uint16_t request = 1;
    static constexpr std::uint16_t reply = 2;

    std::uint16_t operation = request;
    MacAddress sender_mac;
    Ipv4Address sender;
    MacAddress target_mac;
    Ipv4Address target;

    [[nodiscard]] bool read(Bytes bytes) {
        const std::byte* at = bytes.data();
        if (bytes.size() < size || get32(at + 2) != ipv4_and_lengths) return false;
        *this = {get16(at + 6), get_mac(at + 8), {get32(at + 14)}, get_mac(at + 18), {get32(at + 24)}};
        return true;
    }

    void write(std::byte* at) const {
        put16(at, 1);
        put32(at + 2, ipv4_and_lengths);
        put16(at + 6, operation);
        put_mac(at + 8, sender_mac);
        put32(at + 14, sender.value);
        put_mac(at + 18, target_mac);
        put32(at + 24, target.value);
    }

    static constexpr std::uint32_t ipv4_and_lengths = 0x0800'06'04;
};

}  // namespace pbufkit::wire
