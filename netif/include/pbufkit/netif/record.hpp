#pragma once

#include <string>

#include "pbufkit/netif/frame.hpp"
#include "pbufkit/stack/time.hpp"

namespace pbufkit::netif {

/// The numbers that capture files use (tcpdump.org's LINKTYPE_ values).
namespace link_type {
inline constexpr std::uint16_t bsd_loopback = 0;
inline constexpr std::uint16_t ethernet = 1;
inline constexpr std::uint16_t raw = 101;
inline constexpr std::uint16_t openbsd_loopback = 108;
inline constexpr std::uint16_t linux_cooked = 113;
inline constexpr std::uint16_t ipv4 = 228;
inline constexpr std::uint16_t ipv6 = 229;
inline constexpr std::uint16_t linux_cooked_v2 = 276;

std::string name(std::uint16_t type);
}  // namespace link_type

/// Twice the largest packet that Linux's offloads make.
inline constexpr std::size_t max_record_size = std::size_t{1} << 20;
/// Clocks stop here, in the year 2116, so that adding a timeout can never overflow.
inline constexpr Time end_of_time = never / 2;

/// One packet of a capture. Its bytes are valid until the next is read.
struct Record {
    Time time{};  ///< Since 1970.
    Bytes bytes;
    std::uint32_t length = 0;  ///< The original one.
    std::uint16_t link_type = link_type::ethernet;
    std::uint8_t fcs_length = 0;  ///< How many of the last bytes of `length` the file declares to be an FCS.
};

}  // namespace pbufkit::netif
