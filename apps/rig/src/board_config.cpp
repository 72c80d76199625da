#include "rig/board_config.hpp"

#include <fmt/format.h>

#include "boards/any_heap.hpp"
#include "rig/lwip_build.hpp"

namespace pbufkit::app {
namespace {

constexpr std::size_t ports_of_an_application = 64;

std::optional<std::size_t> if_given(std::uint64_t value) {
    return value == Settings::automatic ? std::nullopt : std::optional(value);
}

StoreConfig store_config(const Settings& settings) {
    // Each block of the libc heap needs a record and is at least a descriptor, so the cap is met first.
    const std::size_t records =
        settings.heap == HeapKind::libc ? settings.heap_size / sizeof(detail::Segment) + 1 : 0;
    const std::size_t references =
        if_given(settings.references).value_or(settings.app ? HostConfig{}.store.references : 0);
    return {settings.pool_size, settings.pool_bufsize, settings.descriptor_count(), records + references,
            settings.align};
}

Ipv6Config ipv6_config(const Settings& settings, const StackExtras& extras) {
    // A client should not have to wait a second for the server's addresses.
    Ipv6Config config{
        .enabled = settings.has_ipv6(),
        .gateway = extras.is_replay ? Ipv6Address::of({0xFE80, 0, 0, 0, 0, 0, 0xFFFF, 1}) : Ipv6Address{},
        .autoconfigures = extras.is_on_real_link || extras.is_replay,
        .duplicate_checks = detail::u8(extras.is_on_real_link ? 1 : 0),
        .is_optimistic = true,
        .neighbours = 64,
        .waiting_packets = 16};
    for (std::size_t index = 0; index < std::min(settings.ip6.size(), config.addresses.size()); ++index) {
        config.addresses[index] = {settings.ip6[index].address, settings.ip6[index].prefix};
    }
    return config;
}

StackConfig stack_config(const Settings& settings, const StackExtras& extras) {
    return {.mac = settings.station().mac,
            .address = settings.station().address,
            .prefix_length = settings.ip.value_or(Subnet{}).prefix,
            .gateway = extras.is_replay ? neighbour_of(settings.station().address) : Ipv4Address{},
            .mtu = detail::u16(settings.mtu),
            .policy = settings.policy,
            .seed = extras.seed,
            .udp_bindings = settings.app ? ports_of_an_application : extras.udp_bindings,
            .arp = {.entries = 64, .waiting_packets = 16, .learn_from_frames = extras.is_replay},
            .reassembly = {.datagrams = settings.reassembly_datagrams,
                           .fragments = settings.pool_size,
                           .max_buffers =
                               settings.reassembly_buffers == 0 ? SIZE_MAX : settings.reassembly_buffers,
                           .trusts_any_fragment = extras.is_replay},
            .tcp = {.connections = settings.tcp_connections,
                    .segments = settings.tcp_segments,
                    .listeners = settings.app ? ports_of_an_application : TcpConfig{}.listeners,
                    .mss = detail::u16(settings.mss),
                    .window = detail::u16(settings.tcp_window),
                    .send_buffer = detail::u32(settings.tcp_send_buffer),
                    .keepalive_idle = as_time(settings.keepalive),
                    .time_wait = as_time(settings.time_wait),
                    .sack = settings.sack},
            .vlan = settings.vlan.value_or(0),
            .accepts_any_vlan = settings.any_vlan || (extras.is_replay && !settings.vlan),
            .fair = {if_given(settings.reserved_buffers), if_given(settings.reserved_heap),
                     settings.guaranteed_bytes, as_time(settings.stall_time)},
            .ipv6 = ipv6_config(settings, extras)};
}

}  // namespace

HeapConfig heap_config(const Settings& settings) {
    HeapConfig config{settings.heap, settings.heap_size, settings.align, {.alignment = settings.align}};
    std::ranges::copy(settings.size_classes, config.classes.classes.begin());
    if (settings.size_classes.empty())
        config.classes = SizeClassHeap::for_packets(config.size, config.alignment);
    if (make_heap(config)->stats().capacity != 0) return config;
    if (!settings.size_classes.empty())
        throw Failure("--size-classes make no heap", "Give each class a size of its own");
    throw Failure(
        fmt::format("a {} heap of {} bytes has no room for a block", name(config.kind), config.size),
        "Raise --heap-size");
}

BoardConfig board_config(const Settings& settings, const StackExtras& extras) {
    return {heap_config(settings), store_config(settings), stack_config(settings, extras),
            settings.device(),     settings.port,          as_time(settings.app_delay),
            settings.injection,    lwip_config(settings)};
}

}  // namespace pbufkit::app
