#include "pbufkit/stack/detail/ip.hpp"

#include "ipv4/icmp.hpp"

namespace pbufkit::detail {

void Ip::advance() {
    ipv4_.advance();
    if (ipv6_.take_change_of_groups()) update_filter();
    ipv6_.advance();
    while (reassembly_.next_deadline() <= context_.now) {
        ReceivedHeader arrival;
        Packet first_fragment = reassembly_.expire_oldest(arrival);
        if (first_fragment.empty()) continue;
        if (arrival.is_ipv6()) {
            ipv6_.report_timeout(arrival, std::move(first_fragment));
        } else {
            icmp::report(ipv4_, icmp::Problem::reassembly_timed_out, {arrival.bytes.data()},
                         arrival.is_link_broadcast, first_fragment);
        }
    }
}

void Ip::update_filter() {
    std::array<MacAddress, 1 + Groups<Ipv4Address>::capacity + Ipv6::most_groups> macs;
    std::size_t count = 0;
    const auto add = [&](const auto& group) { macs[count++] = mac_of_group(group); };
    if (!ipv4_.groups().all().empty()) add(Ipv4::all_hosts);  // Queries go there.
    std::ranges::for_each(ipv4_.groups().all(), add);
    ipv6_.for_each_group(add);
    context_.ethernet.driver().accept_multicast(std::span(macs).first(count));
}

void Ip::on_link_up() {
    update_filter();
    ipv4_.announce();
    ipv4_.report_groups();
    ipv6_.restart();
}

void Ip::clear() {
    context_.ethernet.clear();
    reassembly_.clear();
    ipv4_.clear();
    ipv6_.clear();
}

}  // namespace pbufkit::detail
