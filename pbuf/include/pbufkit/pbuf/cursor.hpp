// Big-endian reading and writing that crosses segments. A call that fails moves nothing. Do not change a
// packet's edges or chain while a cursor is on it.
#pragma once

#include <array>
#include <concepts>

#include "pbufkit/pbuf/packet.hpp"

namespace pbufkit {

class Reader {
public:
    explicit Reader(const Packet& packet) : next_(packet.begin()), remaining_(packet.size()) {}
    explicit Reader(Packet&&) = delete;

    [[nodiscard]] std::size_t remaining() const { return remaining_; }

    template <std::unsigned_integral T>
    Result<T> read() {
        std::array<std::byte, sizeof(T)> bytes{};
        if (const Status status = read(bytes); !status) return status.error();
        T value = 0;
        for (const std::byte each : bytes) value = static_cast<T>(value << 8U | std::to_integer<T>(each));
        return value;
    }

    Status read(std::span<std::byte> to);
    Status skip(std::size_t count);
    /// The next bytes that lie together, `most` at most. Empty at the end.
    std::span<const std::byte> read_some(std::size_t most);

private:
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
        std::array<std::byte, sizeof(T)> bytes{};
        for (std::size_t i = 0; i < sizeof(T); ++i) {
            bytes[i] = static_cast<std::byte>(value >> (8 * (sizeof(T) - 1 - i)));
        }
        return write(std::span<const std::byte>(bytes));
    }

    Status write(std::span<const std::byte> from);
    Status skip(std::size_t count);

private:
    Packet& packet_;
    std::size_t offset_ = 0;
};

}  // namespace pbufkit
