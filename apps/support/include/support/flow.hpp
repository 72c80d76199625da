// All that the reports need to know of a flow's addresses, so that they serve any address family.
#pragma once

#include <bit>
#include <string>
#include <tuple>

#include "pbufkit/mem/holder.hpp"
#include "pbufkit/stack/wire/ipv4.hpp"

namespace pbufkit::app {

/// Such as "TCP 192.0.2.1:40000 to :7".
std::string describe(const Flow& flow);

inline Flow tcp_flow(const Endpoint& remote, std::uint16_t local_port) {
    return {remote.address.value, remote.port, local_port, wire::protocol::tcp, remote.address6.octets};
}

inline auto sort_key(const Flow& flow) {
    return std::tuple(flow.remote_address6, flow.remote_address, flow.remote_port, flow.local_port,
                      flow.protocol);
}

struct FlowHash {
    std::size_t operator()(const Flow& flow) const {
        const std::uint64_t key = std::uint64_t{flow.remote_address} << 32U |
                                  std::uint32_t{flow.local_port} << 16U | flow.remote_port;
        const auto halves = std::bit_cast<std::array<std::uint64_t, 2>>(flow.remote_address6);
        const std::uint64_t folded = (halves[0] * 31 + halves[1]) * 0x9E3779B97F4A7C15U;
        const std::uint64_t mixed = (key + flow.protocol + (folded ^ folded >> 32U)) * 0x9E3779B97F4A7C15U;
        return (mixed ^ mixed >> 32U) * 0x9E3779B97F4A7C15U >> 32U;
    }
};

}  // namespace pbufkit::app
