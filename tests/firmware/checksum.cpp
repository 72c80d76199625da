// The processor's own checksum against a byte-wise one, at every length of a frame and every alignment.
#include "pbufkit/pbuf/checksum.hpp"

#include <algorithm>
#include <array>

#include "startup.hpp"

namespace {

constexpr std::size_t alignments = 8;
constexpr std::size_t every_length_to = 2100;

alignas(alignments) std::array<std::byte, UINT16_MAX + alignments> bytes;

bool agrees_from(std::size_t start) {
    std::uint32_t sum = 0;
    for (std::size_t length = 0; length <= UINT16_MAX; ++length) {
        const bool is_tried = length <= every_length_to || length + alignments > UINT16_MAX;
        if (is_tried &&
            pbufkit::Checksum{}.add(std::span(bytes).subspan(start, length)).value() != 0xFFFF - sum) {
            return false;
        }
        sum += std::to_integer<std::uint32_t>(bytes[start + length]) << (length % 2 == 0 ? 8U : 0U);
        sum = (sum & 0xFFFFU) + (sum >> 16U);
    }
    return true;
}

template <class Generate>
bool agrees_on(Generate generate) {
    std::generate(bytes.begin(), bytes.end(), generate);
    for (std::size_t start = 0; start < alignments; ++start) {
        if (!agrees_from(start)) return false;
    }
    return true;
}

}  // namespace

bool run() {
    std::uint32_t state = 1;
    const auto random = [&state] {
        return static_cast<std::byte>((state = state * 1664525 + 1013904223) >> 24U);
    };
    // Bytes that are nearly all ones make every addition carry, and the last carry carry again.
    const auto nearly_ones = [&random] { return random() < std::byte{16} ? std::byte{0} : std::byte{0xFF}; };
    return agrees_on(random) && agrees_on(nearly_ones) && agrees_on([] { return std::byte{0xFF}; }) &&
           agrees_on([] { return std::byte{0}; });
}
