// IPv6's start and its timers.
#include "pbufkit/stack/detail/ipv6/ipv6.hpp"

#if PBUFKIT_IPV6

namespace pbufkit::detail {
namespace {

Ipv6Config settings_for(const StackConfig& config) {
    Ipv6Config settings = config.ipv6;
    if (can_replay && config.arp.learn_from_frames) settings.duplicate_checks = 0;
    return settings;
}

}  // namespace

Ipv6::Ipv6(Context& context, Reassembly& reassembly, Carver& storage)
    : context_(context),
      reassembly_(reassembly),
      neighbours_(context, *this, storage, uses_ipv6(context.config) ? context.config.ipv6.neighbours : 0,
                  uses_ipv6(context.config) ? context.config.ipv6.waiting_packets : 0),
      addresses_(settings_for(context.config), context.config.mac, uses_ipv6(context.config)),
      link_mtu_(context.config.mtu) {
    restart();
}

/// Nothing is sent before the next `advance`, as the driver may not be ready.
void Ipv6::restart() {
    if (!uses_ipv6(context_.config) || is_replay()) return;
    addresses_.check_again(context_.now);
    router_solicitations_left_ = 3;
    if (context_.config.ipv6.autoconfigures) next_router_solicitation_ = context_.now;
    announce_groups();
}

void Ipv6::advance() {
    neighbours_.advance();
    if (next_timer_ > context_.now) return;
    // A switch that listens to MLD must have heard of a group before the answer to a check can come through
    // it.
    if (next_report_ <= context_.now) report_groups();
    while (const std::optional<Ipv6Address> address = addresses_.advance(context_.now)) {
        send_solicitation({}, *address, context_.ethernet.broadcast());
    }
    if (next_router_solicitation_ <= context_.now) solicit_routers();
    schedule();
}

void Ipv6::schedule() {
    next_timer_ = earliest(addresses_.next_deadline(), earliest(next_report_, next_router_solicitation_));
    context_.wake_by(next_timer_);
}

/// The hardware address keeps stations apart that were given the same seed.
std::uint32_t Ipv6::random_number() {
    const auto mac = std::bit_cast<std::array<std::uint16_t, 3>>(context_.config.mac.octets);
    return keyed_hash(context_.config.seed,
                      std::array<std::uint32_t, 3>{++random_numbers_drawn_, mac[1], mac[2]});
}

}  // namespace pbufkit::detail

#endif
