#include "support/flow.hpp"

#include <fmt/format.h>

#include "support/units.hpp"

namespace pbufkit::app {

std::string describe(const Flow& flow) {
    namespace protocol = wire::protocol;
    const Ipv6Address address6{flow.remote_address6};
    const bool is_ipv6 = !address6.is_unspecified() || flow.protocol == protocol::icmp6;
    const std::string peer = is_ipv6 ? format(address6) : format(Ipv4Address{flow.remote_address});
    if (flow.protocol == protocol::icmp) return "ICMP " + peer;
    if (flow.protocol == protocol::icmp6) return "ICMPv6 " + peer;
    if (flow.protocol != protocol::tcp && flow.protocol != protocol::udp) {
        return fmt::format("protocol {} {}", flow.protocol, peer);
    }
    const std::string_view kind = flow.protocol == protocol::tcp ? "TCP" : "UDP";
    if (flow.remote_port == 0 && flow.local_port == 0) return fmt::format("{} {} fragments", kind, peer);
    return fmt::format("{} {}:{} to :{}", kind, is_ipv6 ? "[" + peer + "]" : peer, flow.remote_port,
                       flow.local_port);
}

}  // namespace pbufkit::app
