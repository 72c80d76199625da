#pragma once

#include "pbufkit/netif/record.hpp"

namespace pbufkit::netif {

/// Turns records into the Ethernet frames that a device would have seen, without FCS.
class LinkConverter {
public:
    /// Link types without hardware addresses get `station`'s for its IP address, and made-up ones for others.
    explicit LinkConverter(const Station& station) : station_(station) {}

    /// Nothing, for a link type that is not supported. The frame is valid until the next call.
    std::optional<Frame> convert(const Record& record);

private:
    PBUFKIT_SIDE_PATH Frame wrap(const Record& record, std::size_t link_header, std::uint16_t ethertype);
    void add_addresses(Frame& frame);
    Frame pad_headers(Frame frame);
    [[nodiscard]] MacAddress mac_of(Ipv4Address address) const;

    Station station_;
    std::vector<std::byte> wrapped_;
    std::array<std::byte, max_headers_size> padded_{};
};

}  // namespace pbufkit::netif
