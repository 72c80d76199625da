// The checksum on Cortex-M3, M4, M7 and M33. C++ cannot name the carry flag, with which a word takes one
// addition.
#pragma once

#include <utility>

#include "pbufkit/detail/align.hpp"
#include "pbufkit/pbuf/detail/sum.hpp"

namespace pbufkit::detail {

// The last `adc` of a chain cannot carry. That would take all ones and a carry, and only that same state
// leads there.

inline std::uint32_t add_word(std::uint32_t sum, std::uint32_t word) {
    asm("adds %0, %0, %1\n adc %0, %0, #0" : "+r"(sum) : "r"(word) : "cc");
    return sum;
}

inline std::uint32_t add_two_words(std::uint32_t sum, const std::byte* at) {
    asm("adds %0, %0, %1\n adcs %0, %0, %2\n adc %0, %0, #0"
        : "+&r"(sum)
        : "r"(load_word<std::uint32_t>(at)), "r"(load_word<std::uint32_t>(at + 4))
        : "cc");
    return sum;
}

/// One or more blocks of 64 bytes, from an aligned address. Unlike `cmp`, `teq` leaves the carry alone.
inline std::uint32_t add_blocks(std::uint32_t sum, const std::byte* at, const std::byte* end) {
    asm("   adds %[sum], %[sum], #0\n"
        "1: .rept 4\n"
        "   ldmia %[at]!, {r2-r5}\n"
        "   adcs %[sum], %[sum], r2\n"
        "   adcs %[sum], %[sum], r3\n"
        "   adcs %[sum], %[sum], r4\n"
        "   adcs %[sum], %[sum], r5\n"
        "   .endr\n"
        "   teq %[at], %[end]\n"
        "   bne 1b\n"
        "   adc %[sum], %[sum], #0"
        : [sum] "+&r"(sum), [at] "+&r"(at)
        : [end] "r"(end)
        : "r2", "r3", "r4", "r5", "cc", "memory");
    return sum;
}

inline std::uint16_t thumb2_sum(const std::byte* at, std::size_t size) {
    constexpr std::size_t block = 64;
    std::uint32_t sum = 0;
    if (size >= block + 2 && address_of(at) % 2 == 0) {
        if (address_of(at) % 4 != 0) {
            sum = load_word<std::uint16_t>(at);
            at += 2;
            size -= 2;
        }
        const std::byte* end = at + size / block * block;
        sum = add_blocks(sum, at, end);
        at = end;
        size %= block;
    }
    for (const std::byte* end = at + size / 8 * 8; at != end; at += 8) sum = add_two_words(sum, at);
    if ((size & 4U) != 0) sum = add_word(sum, load_word<std::uint32_t>(std::exchange(at, at + 4)));
    if ((size & 2U) != 0) sum = add_word(sum, load_word<std::uint16_t>(std::exchange(at, at + 2)));
    if ((size & 1U) != 0) sum = add_word(sum, std::to_integer<std::uint32_t>(*at));
    return fold(sum);
}

}  // namespace pbufkit::detail
