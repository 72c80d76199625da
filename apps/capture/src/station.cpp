#include "capture/station.hpp"

namespace pbufkit::app {

bool Station::has(const Ipv6Address& other) const {
    return other == Ipv6Address::mapping(address) ||
           std::find(addresses6.begin(), addresses6.end(), other) != addresses6.end();
}

}  // namespace pbufkit::app
