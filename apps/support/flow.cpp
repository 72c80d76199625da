#include "support/flow.hpp"

#include <fmt/format.h>

#include "pbufkit/stack/wire/ipv4.hpp"
#include "support/units.hpp"

namespace pbufkit::app {

std::string describe(const Flow& flow) {
    namespace protocol = wire::protocol;
    const std::string peer = format(Ipv4Address{flow.remote_address});
    if (flow.protocol == protocol::icmp) return "ICMP " + peer;
    if (flow.protocol != protocol::tcp && flow.protocol != protocol::udp) {
        return fmt::format("protocol {} {}", flow.protocol, peer);
    }
    const std::string_view kind = flow.protocol == protocol::tcp ? "TCP" : "UDP";
    if (flow.remote_port == 0 && flow.local_port == 0) return fmt::format("{} {} fragments", kind, peer);
    return fmt::format("{} {}:{} to :{}", kind, peer, flow.remote_port, flow.local_port);
}

}  // namespace pbufkit::app
