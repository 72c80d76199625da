// One's-complement sums of 16-bit words in the machine's byte order.
#pragma once

#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

namespace pbufkit::detail {

/// Adding a value to its own rotation leaves the sum of its halves, carry included, in the upper half.
template <std::unsigned_integral Word>
constexpr std::uint16_t fold(Word sum) {
    if constexpr (sizeof(Word) > 4) {
        return fold(static_cast<std::uint32_t>((sum + (sum << 32U | sum >> 32U)) >> 32U));
    } else {
        return static_cast<std::uint16_t>((sum + (sum << 16U | sum >> 16U)) >> 16U);
    }
}

template <class Word>
inline Word load_word(const std::byte* at) {
    Word word{};
    std::memcpy(&word, at, sizeof word);
    return word;
}

/// For headers and leftovers. With a constant size it compiles to a few additions.
inline std::uint64_t sum_short(const std::byte* at, std::size_t size) {
    std::uint64_t sum = 0;
    for (; size >= 8; at += 8, size -= 8) {
        sum += std::uint64_t{load_word<std::uint32_t>(at)} + load_word<std::uint32_t>(at + 4);
    }
    for (; size >= 4; at += 4, size -= 4) sum += load_word<std::uint32_t>(at);
    if (size >= 2) sum += load_word<std::uint16_t>(at);
    if (size % 2 != 0) {
        sum += std::to_integer<unsigned>(at[size - 1])
               << (std::endian::native == std::endian::little ? 0 : 8);
    }
    return sum;
}

enum class SumKernel : std::uint8_t { portable, avx2, avx512 };

bool is_supported(SumKernel kernel);
std::uint16_t sum_with(SumKernel kernel, std::span<const std::byte> bytes);
/// With the best kernel that this processor has.
std::uint16_t sum_long(std::span<const std::byte> bytes);

inline std::uint16_t sum(std::span<const std::byte> bytes) {
#ifdef __OPTIMIZE_SIZE__
    return sum_long(bytes);
#else
    if (bytes.size() == 20) return fold(sum_short(bytes.data(), 20));  // Nearly every IPv4 header.
    return bytes.size() < 64 ? fold(sum_short(bytes.data(), bytes.size())) : sum_long(bytes);
#endif
}

}  // namespace pbufkit::detail
