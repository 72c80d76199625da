#include "pbufkit/stack/detail/keyed_hash.hpp"

#include <array>
#include <bit>

#include "pbufkit/detail/align.hpp"

namespace pbufkit::detail {

std::uint32_t keyed_hash(std::uint64_t key, std::span<const std::uint32_t> words) {
    const auto low = static_cast<std::uint32_t>(key);
    const auto high = static_cast<std::uint32_t>(key >> 32U);
    std::array<std::uint32_t, 4> v{low, high, low ^ 0x6C796765U, high ^ 0x74656462U};
    const auto mix = [&v](int rounds) {
        while (rounds-- > 0) {
            v[0] += v[1];
            v[1] = std::rotl(v[1], 5) ^ v[0];
            v[2] += v[3];
            v[3] = std::rotl(v[3], 8) ^ v[2];
            v[0] = std::rotl(v[0], 16) + v[3];
            v[3] = std::rotl(v[3], 7) ^ v[0];
            v[2] += v[1];
            v[1] = std::rotl(v[1], 13) ^ v[2];
            v[2] = std::rotl(v[2], 16);
        }
    };
    for (std::size_t i = 0; i <= words.size(); ++i) {
        const std::uint32_t word = i < words.size() ? words[i] : u32(words.size_bytes()) << 24U;
        v[3] ^= word;
        mix(2);
        v[0] ^= word;
    }
    v[2] ^= 0xFFU;
    mix(4);
    return v[1] ^ v[3];
}

}  // namespace pbufkit::detail
