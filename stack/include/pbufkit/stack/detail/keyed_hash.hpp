#pragma once

#include <cstdint>
#include <span>

namespace pbufkit::detail {

/// HalfSipHash-2-4 (Aumasson and Bernstein), which needs only 32-bit arithmetic.
std::uint32_t keyed_hash(std::uint64_t key, std::span<const std::uint32_t> words);

}  // namespace pbufkit::detail
