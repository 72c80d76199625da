#pragma once

#include <algorithm>
#include <array>

#include "pbufkit/pbuf/detail/sum.hpp"

namespace pbufkit::detail {

using Lanes256 [[gnu::vector_size(32)]] = std::uint32_t;
using Lanes512 [[gnu::vector_size(64)]] = std::uint32_t;

inline constexpr auto zeros_then_ones = [] {
    std::array<std::uint8_t, 2 * sizeof(Lanes512)> bytes{};
    std::fill(bytes.begin() + sizeof(Lanes512), bytes.end(), 0xFF);
    return bytes;
}();

/// Each 32-bit lane holds two words. `whole` adds up lanes and may wrap; `high` adds up their upper words.
/// The sum of the lower words is then `whole - (high << 16)`, for three operations a vector.
template <class Lanes>
[[gnu::always_inline]] inline void add_vector(const std::byte* at, Lanes& whole, Lanes& high) {
    Lanes lanes;
    std::memcpy(&lanes, at, sizeof lanes);
    whole += lanes;
    high += lanes >> 16;
}

/// The vector kernel, for any width. Inlined into a function that targets AVX2 or AVX-512, it becomes their
/// instructions; anywhere else it becomes narrower ones, so every processor can test every width's logic.
template <class Lanes>
[[gnu::always_inline]] inline std::uint16_t vector_sum(std::span<const std::byte> bytes) {
    constexpr std::size_t width = sizeof(Lanes);
    constexpr std::size_t round_size = 65536;  // Few enough words for all lanes together to fit 32 bits.

    if (bytes.size() < width) return fold(sum_short(bytes.data(), bytes.size()));
    const std::byte* at = bytes.data();
    std::size_t left = bytes.size() & ~std::size_t{1};
    std::uint64_t total = sum_short(at + left, bytes.size() - left);

    // The words past the last whole vector come in one that overlaps it, with the overlap masked off.
    Lanes whole;
    Lanes mask;
    std::memcpy(&whole, at + left - width, width);
    std::memcpy(&mask, &zeros_then_ones[sizeof(Lanes512) - width + left % width], width);
    whole &= mask;
    for (; left >= width; whole = Lanes{}) {
        std::size_t count = std::min(left, round_size) / width;
        left -= count * width;
        Lanes high = whole >> 16;
        // Unrolled by hand, as GCC 12 loses the pragma in link-time optimisation.
        for (; count >= 4; count -= 4, at += 4 * width) {
            add_vector(at, whole, high);
            add_vector(at + width, whole, high);
            add_vector(at + 2 * width, whole, high);
            add_vector(at + 3 * width, whole, high);
        }
        for (; count != 0; --count, at += width) add_vector(at, whole, high);
        const Lanes words = whole - (high << 16) + high;
        std::uint32_t round = 0;
        for (std::size_t lane = 0; lane < width / 4; ++lane) round += words[lane];
        total += round;
    }
    return fold(total);
}

}  // namespace pbufkit::detail
