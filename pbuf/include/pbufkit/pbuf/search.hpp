// Comparing and searching across segments.
#pragma once

#include <compare>
#include <optional>

#include "pbufkit/pbuf/packet.hpp"

namespace pbufkit {

/// Orders the packet's `bytes.size()` bytes at `offset` against `bytes`. If the packet ends first, it is
/// less.
std::strong_ordering compare(const Packet& packet, std::size_t offset, std::span<const std::byte> bytes);

/// Whether both hold the same bytes, however they are cut into segments.
bool equal(const Packet& a, const Packet& b);

/// The first offset at or after `from` at which `needle` stands.
std::optional<std::size_t> find(const Packet& packet, std::span<const std::byte> needle,
                                std::size_t from = 0);

}  // namespace pbufkit
