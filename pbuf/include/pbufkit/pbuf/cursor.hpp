// Reading and writing that crosses segments. Numbers are big-endian, unless the call's name ends in `_le`. A
// call that fails moves nothing. Do not change a packet's edges or chain while a cursor is on it.
#pragma once

#include <array>
#include <bit>
#include <concepts>

#include "pbufkit/pbuf/packet.hpp"

namespace pbufkit {
namespace detail {

/// How far up the byte at `index` lies in a `T`, in bits.
template <class T>
constexpr std::size_t shift_of_byte(std::size_t index, std::endian order) {
    return 8 * (order == std::endian::little ? index : sizeof(T) - 1 - index);
}

template <std::unsigned_integral T>
constexpr std::array<std::byte, sizeof(T)> encode(T value, std::endian order) {
    std::array<std::byte, sizeof(T)> bytes{};
    for (std::size_t i = 0; i < sizeof(T); ++i)
        bytes[i] = static_cast<std::byte>(value >> shift_of_byte<T>(i, order));
    return bytes;
}

}  // namespace detail

class Reader {
public:
    explicit Reader(const Packet& packet) : next_(packet.begin()), remaining_(packet.size()) {}
    explicit Reader(Packet&&) = delete;

    [[nodiscard]] std::size_t remaining() const { return remaining_; }

    template <std::unsigned_integral T>
    Result<T> read() {
        return read_number<T>(std::endian::big);
    }
    template <std::unsigned_integral T>
    Result<T> read_le() {
        return read_number<T>(std::endian::little);
    }

    Status read(std::span<std::byte> to);
    Status skip(std::size_t count);
    /// The next bytes that lie together, `most` at most. Empty at the end.
    std::span<const std::byte> read_some(std::size_t most);

private:
    template <class T>
    Result<T> read_number(std::endian order) {
        std::array<std::byte, sizeof(T)> bytes{};
        if (const Status status = read(bytes); !status) return status.error();
        T value = 0;
        for (std::size_t i = 0; i < sizeof(T); ++i) {
            value =
                static_cast<T>(value | std::to_integer<T>(bytes[i]) << detail::shift_of_byte<T>(i, order));
        }
        return value;
    }

    Packet::Iterator next_;
    std::span<const std::byte> current_;
    std::size_t remaining_;
};

/// Overwrites a packet's bytes. A write fails, as `shared` or `read_only`, unless all its bytes can be
/// written.
class Writer {
public:
    explicit Writer(Packet& packet) : packet_(packet) {}

    [[nodiscard]] std::size_t remaining() const { return packet_.size() - offset_; }

    template <std::unsigned_integral T>
    Status write(T value) {
        return write(detail::encode(value, std::endian::big));
    }
    template <std::unsigned_integral T>
    Status write_le(T value) {
        return write(detail::encode(value, std::endian::little));
    }

    Status write(std::span<const std::byte> from);
    Status skip(std::size_t count);

private:
    Packet& packet_;
    std::size_t offset_ = 0;
};

}  // namespace pbufkit
