#pragma once

#include <gtest/gtest.h>

#include <vector>

#include "pbufkit/mem/first_fit_heap.hpp"
#include "pbufkit/mem/tracker.hpp"
#include "pbufkit/pbuf/store.hpp"

namespace pbufkit::test {

using Bytes = std::vector<std::byte>;

/// Bytes that differ with their place and with the seed.
inline Bytes pattern(std::size_t size, std::size_t seed = 0) {
    Bytes bytes(size);
    for (std::size_t i = 0; i < size; ++i) {
        bytes[i] = static_cast<std::byte>((i + seed * 977) * 2654435761U >> 13U);
    }
    return bytes;
}

inline Bytes part(const Bytes& bytes, std::size_t offset, std::size_t length = SIZE_MAX) {
    const auto rest = std::span(bytes).subspan(offset);
    const auto kept = rest.first(std::min(length, rest.size()));
    return {kept.begin(), kept.end()};
}

inline Bytes operator+(Bytes a, const Bytes& b) {
    a.insert(a.end(), b.begin(), b.end());
    return a;
}

inline Bytes bytes_of(const Packet& packet) {
    Bytes bytes;
    for (const auto segment : packet) bytes.insert(bytes.end(), segment.begin(), segment.end());
    return bytes;
}

/// RFC 1071 a byte at a time, as the measure of all others.
inline std::uint16_t reference_checksum(std::span<const std::byte> bytes) {
    std::uint64_t sum = 0;
    for (std::size_t i = 0; i < bytes.size(); ++i) {
        sum += std::to_integer<unsigned>(bytes[i]) << (i % 2 == 0 ? 8U : 0U);
    }
    while (sum > 0xFFFF) sum = (sum & 0xFFFFU) + (sum >> 16U);
    return static_cast<std::uint16_t>(~sum);
}

/// A store that fails the test if anything is still allocated when it goes.
struct Memory {
    explicit Memory(const Store::Config& config = {.descriptors = 96, .references = 8},
                    std::size_t heap_size = 16000, bool watched = true)
        : heap_bytes(FirstFitHeap::storage_size({heap_size, config.alignment})),
          store_bytes(Store::storage_size(config)),
          heap(heap_bytes, {heap_size, config.alignment}),
          store(heap, store_bytes, config, watched ? &tracker : nullptr) {}
    Memory(const Memory&) = delete;
    Memory& operator=(const Memory&) = delete;

    ~Memory() {
        EXPECT_EQ(tracker.leak_report(), "");
        EXPECT_EQ(heap.stats().used + heap.stats().illegal_frees, 0U);
        for (const Pool* pool : {&store.pool(), &store.descriptor_pool(), &store.reference_pool()}) {
            EXPECT_EQ(pool->stats().used + pool->stats().illegal_frees, 0U);
        }
    }

    Packet packet(const Bytes& bytes, Place place = Place::pool, std::size_t room = 0) {
        Result<Packet> made = store.copy_of(bytes, place, room);
        EXPECT_TRUE(made) << name(made.error());
        return std::move(*made);
    }

    Bytes heap_bytes;
    Bytes store_bytes;
    Tracker tracker;
    FirstFitHeap heap;
    Store store;
};

}  // namespace pbufkit::test
