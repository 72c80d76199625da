#include "pbufkit/stack/detail/ip.hpp"

#include "ipv4/icmp.hpp"

namespace pbufkit::detail {

void Ip::advance() {
    ipv4_.advance();
    ipv6_.advance();
    while (reassembly_.next_deadline() <= ipv4_.context().now) {
        Ipv4Arrival arrival;
        Packet first_fragment = reassembly_.expire_oldest(arrival);
        if (first_fragment.empty()) continue;
        if (arrival.is_ipv6()) {
            ipv6_.report_timeout(arrival, std::move(first_fragment));
        } else if (arrival.ip.read(arrival.bytes)) {
            icmp::report(ipv4_, icmp::Problem::reassembly_timed_out, arrival, first_fragment);
        }
    }
}

void Ip::clear() {
    reassembly_.clear();
    ipv4_.clear();
    ipv6_.clear();
}

}  // namespace pbufkit::detail
