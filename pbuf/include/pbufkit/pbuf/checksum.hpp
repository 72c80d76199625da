// The Internet checksum (RFC 1071).
#pragma once

#include "pbufkit/pbuf/detail/sum.hpp"
#include "pbufkit/pbuf/packet.hpp"

namespace pbufkit {

/// Takes pieces of any length and alignment, in order.
class Checksum {
public:
    Checksum& add(std::span<const std::byte> bytes) {
        const std::uint16_t part = detail::sum(bytes);
        // After an odd number of bytes, high and low bytes have changed places.
        sum_ += odd_ ? __builtin_bswap16(part) : part;
        odd_ = odd_ != (bytes.size() % 2 != 0);
        return *this;
    }

    PBUFKIT_FAST_PATH Checksum& add(const Packet& packet) {
        for (const std::span<const std::byte> segment : packet) add(segment);
        return *this;
    }

    /// Adds a number as two big-endian 16-bit words, wherever the pieces stand: for pseudo-headers.
    PBUFKIT_INLINE Checksum& add_number(std::uint32_t value) {
        sum_ += std::endian::native == std::endian::little ? __builtin_bswap32(value) : value;
        return *this;
    }

    /// The number to store big-endian in a header. Over data that includes a right checksum it is 0.
    [[nodiscard]] std::uint16_t value() const {
        const auto folded = static_cast<std::uint16_t>(~detail::fold(sum_));
        return std::endian::native == std::endian::little ? __builtin_bswap16(folded) : folded;
    }

private:
    std::uint64_t sum_ =
        0;  // Of words in the machine's byte order, which RFC 1071 shows makes no difference.
    bool odd_ = false;
};

/// Copies `from` into the packet and, if that worked, adds it to `checksum`.
inline Status copy_in_with_checksum(Packet& packet, std::size_t offset, std::span<const std::byte> from,
                                    Checksum& checksum) {
    const Status copied = packet.copy_in(offset, from);
    if (copied) checksum.add(from);
    return copied;
}

}  // namespace pbufkit
