#pragma once

#include <algorithm>

#include "pbufkit/pbuf/detail/sum.hpp"

namespace pbufkit::detail {

using Lanes256 [[gnu::vector_size(32)]] = std::uint32_t;
using Lanes512 [[gnu::vector_size(64)]] = std::uint32_t;

/// The vector kernel, for any width. Inlined into a function that targets AVX2 or AVX-512, it becomes their
/// instructions; anywhere else it becomes narrower ones, so every processor can test every width's logic.
///
/// Each 32-bit lane holds two words. `whole` adds up lanes and may wrap; `high` adds up their upper words.
/// The sum of the lower words is then `whole - (high << 16)`, for three operations a vector.
template <class Lanes>
[[gnu::always_inline]] inline std::uint16_t vector_sum(std::span<const std::byte> bytes) {
    constexpr std::size_t width = sizeof(Lanes);
    constexpr std::size_t round_size = 65536;  // Few enough words for all lanes together to fit 32 bits.

    const std::byte* at = bytes.data();
    std::size_t left = bytes.size();
    std::uint64_t total = 0;
    while (left >= width) {
        const std::size_t count = std::min(left, round_size) / width;
        Lanes whole{};
        Lanes high{};
#pragma GCC unroll 4
        for (std::size_t i = 0; i < count; ++i) {
            Lanes lanes;
            std::memcpy(&lanes, at + i * width, width);
            whole += lanes;
            high += lanes >> 16;
        }
        const Lanes words = whole - (high << 16) + high;
        std::uint32_t round = 0;
        for (std::size_t lane = 0; lane < width / 4; ++lane) round += words[lane];
        total += round;
        at += count * width;
        left -= count * width;
    }
    return fold(total + sum_short(at, left));
}

}  // namespace pbufkit::detail
