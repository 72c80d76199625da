#pragma once

#include "pbufkit/stack/wire/bytes.hpp"

namespace pbufkit::wire {

namespace tcp_flag {
inline constexpr std::uint8_t fin = 0x01;
inline constexpr std::uint8_t syn = 0x02;
inline constexpr std::uint8_t rst = 0x04;
inline constexpr std::uint8_t psh = 0x08;
inline constexpr std::uint8_t ack = 0x10;
}  // namespace tcp_flag

/// Sequence numbers wrap, so they compare by their distance.
using Sequence = std::uint32_t;
constexpr bool before(Sequence a, Sequence b) { return static_cast<std::int32_t>(a - b) < 0; }
constexpr bool after(Sequence a, Sequence b) { return before(b, a); }
constexpr Sequence later_of(Sequence a, Sequence b) { return before(a, b) ? b : a; }
/// How far `to` lies ahead of `from`, or 0 if it does not.
constexpr std::uint32_t ahead(Sequence from, Sequence to) {
    const auto distance = static_cast<std::int32_t>(to - from);
    return distance < 0 ? 0 : static_cast<std::uint32_t>(distance);
}

/// The data of the first option of that kind, or nothing.
inline Bytes find_tcp_option(Bytes options, std::uint8_t kind) {
    constexpr std::uint8_t end_of_list = 0;
    constexpr std::uint8_t padding = 1;
    while (options.size() >= 2 && get8(options.data()) != end_of_list) {
        const std::uint8_t found = get8(options.data());
        const std::size_t length = found == padding ? 1 : get8(&options[1]);
        if (found != padding && (length < 2 || length > options.size())) break;
        if (found == kind) return options.subspan(2, length - 2);
        options = options.subspan(length);
    }
    return {};
}

/// RFC 9293. The only option that is read or written is the maximum segment size.
struct TcpHeader {
    static constexpr std::size_t min_size = 20;
    static constexpr std::size_t max_size = 60;
    static constexpr std::size_t size_offset = 12;
    static constexpr std::size_t checksum_offset = 16;

    std::uint16_t source_port = 0;
    std::uint16_t destination_port = 0;
    Sequence sequence = 0;
    Sequence acknowledgment = 0;
    std::uint8_t flags = 0;
    std::uint16_t window = 0;
    std::uint16_t mss = 0;         ///< 0 if absent.
    std::uint8_t size = min_size;  ///< As found.

    [[nodiscard]] bool has(std::uint8_t flag) const { return (flags & flag) != 0; }
    [[nodiscard]] std::size_t written_size() const { return mss != 0 ? min_size + 4 : min_size; }

    [[nodiscard]] bool read(Bytes bytes) {
        if (bytes.size() < min_size) return false;
        const std::byte* at = bytes.data();
        source_port = get16(at);
        destination_port = get16(at + 2);
        sequence = get32(at + 4);
        acknowledgment = get32(at + 8);
        size = static_cast<std::uint8_t>((get8(at + 12) >> 4U) * 4);
        flags = get8(at + 13);
        window = get16(at + 14);
        if (size < min_size || size > bytes.size()) return false;
        const Bytes option =
            has(tcp_flag::syn) ? find_tcp_option(bytes.subspan(min_size, size - min_size), 2) : Bytes{};
        mss = option.size() == 2 ? get16(option.data()) : 0;
        return true;
    }

    /// Writes `written_size()` bytes, with a checksum of 0.
    PBUFKIT_INLINE void write(std::byte* at) const {
        put16(at, source_port);
        put16(at + 2, destination_port);
        put32(at + 4, sequence);
        put32(at + 8, acknowledgment);
        put8(at + 12, written_size() / 4 << 4U);
        put8(at + 13, flags);
        put16(at + 14, window);
        put32(at + checksum_offset, 0);
        if (mss != 0) put32(at + min_size, 0x0204'0000U | mss);
    }
};

}  // namespace pbufkit::wire
