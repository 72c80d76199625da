#pragma once

#include "pbufkit/stack/wire/bytes.hpp"

namespace pbufkit::wire {

/// RFC 768.
struct UdpHeader {
    static constexpr std::size_t size = 8;
    static constexpr std::size_t checksum_offset = 6;

    std::uint16_t source_port = 0;
    std::uint16_t destination_port = 0;
    std::uint16_t length = 0;    ///< As found. Includes the header.
    std::uint16_t checksum = 0;  ///< 0 means that the sender made none.

    [[nodiscard]] bool read(Bytes bytes) {
        if (bytes.size() < size) return false;
        const std::byte* at = bytes.data();
        *this = {get16(at), get16(at + 2), get16(at + 4), get16(at + checksum_offset)};
        return true;
    }

    void write(std::byte* at) const {
        put16(at, source_port);
        put16(at + 2, destination_port);
        put16(at + 4, length);
        put16(at + checksum_offset, checksum);
    }
};

}  // namespace pbufkit::wire
