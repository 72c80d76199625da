#pragma once

#include "capture/station.hpp"
#include "pbufkit/netif/record.hpp"

namespace pbufkit::app {

/// Turns records into the Ethernet frames that a device would have seen, without FCS.
class LinkConverter {
public:
    /// Link types without hardware addresses get `station`'s for its IP address, and made-up ones for others.
    explicit LinkConverter(Station station) : station_(std::move(station)) {}

    /// False for a link type that is not supported. The frame is valid until the next call.
    bool convert(const netif::Record& record, netif::Frame& frame);

private:
    PBUFKIT_SIDE_PATH bool replace_link_header(const netif::Record& record, netif::Frame& frame);
    void wrap(netif::Frame& frame, std::size_t link_header, std::uint16_t ethertype);
    void add_addresses(netif::Frame& frame);
    PBUFKIT_SIDE_PATH void pad_headers(netif::Frame& frame);
    [[nodiscard]] MacAddress mac_of(Ipv4Address address) const;
    [[nodiscard]] MacAddress mac_of(const Ipv6Address& address) const;

    Station station_;
    std::vector<std::byte> wrapped_;
    std::array<std::byte, netif::max_headers_size> padded_{};
};

}  // namespace pbufkit::app
