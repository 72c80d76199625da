// Writing a packet whose length is not known beforehand.
#pragma once

#include "pbufkit/pbuf/cursor.hpp"
#include "pbufkit/pbuf/store.hpp"

namespace pbufkit {

struct AppenderConfig {
    Place place = Place::heap;
    /// The least that it takes from the heap at a time. `Packet::shrink_to_fit` gives back what is left over.
    std::uint16_t block_size = 256;
    std::size_t headroom = headroom::transport;  ///< Of the first segment, if the packet has none yet.
    Holder holder = Holder::application;
};

/// Writes at the end of a packet: into its tailroom if nobody shares that, and then into new segments. A
/// write that fails leaves the packet as it was. Between writes you may `truncate` the packet, or move it
/// away and so begin another. Do not change its chain in any other way.
class Appender {
public:
    using Config = AppenderConfig;

    Appender(Store& store, Packet& packet, const Config& config = {}, Caller caller = Caller::here())
        : store_(store), packet_(packet), config_(config), caller_(caller) {}

    template <std::unsigned_integral T>
    Status write(T value) {
        return write(detail::encode(value, std::endian::big));
    }
    template <std::unsigned_integral T>
    Status write_le(T value) {
        return write(detail::encode(value, std::endian::little));
    }

    Status write(std::span<const std::byte> from);

private:
    Result<Packet> copy_to_new_segments(std::span<const std::byte> from);

    Store& store_;
    Packet& packet_;
    Config config_;
    Caller caller_;
    // The last segment, so that a write need not walk the chain. It holds while the packet has this head and
    // size.
    detail::Segment* tail_ = nullptr;
    const detail::Segment* head_ = nullptr;
    std::size_t size_ = 0;
};

}  // namespace pbufkit
