// Setting a stack up, and giving it frames.
#include "pbufkit/stack/host.hpp"

#include "pbufkit/mem/libc_heap.hpp"
#include "stack/rig.hpp"

namespace pbufkit::test {
namespace {

struct Recording final : Link {
    void transmit(Packet&& frame) override { sent.push_back(bytes_of(frame)); }
    std::vector<Bytes> sent;
};

constexpr HostConfig small_host{.stack = {.address = Ipv4Address::of(192, 0, 2, device_host)},
                                .heap_size = 4000,
                                .store = {.pool_size = 5, .alignment = 8}};
constexpr MacAddress device_mac{{2, 0, 0, 0, 0, device_host}};

void expect_echo(Stack& stack, const Recording& link) {
    EXPECT_TRUE(stack.status());
    EXPECT_EQ(stack.store().pool().stats().capacity, 5U);
    stack.receive(arp_frame(1, 2), 0s);
    EXPECT_EQ(stack.receive(ip_frame(1, 1, ping_message(pattern(99))), 0s), Verdict::handled);
    EXPECT_EQ(part(ip_payload(link.sent.at(0)), 8), pattern(99));
}

TEST(Host, OwnsAllThatItsConfigurationNames) {
    Recording link;
    HostConfig config = small_host;
    config.stack.mac = device_mac;
    Host host(link, config);
    EXPECT_EQ(host.heap().stats().capacity, 4000U);
    expect_echo(host, link);
}

TEST(Host, AStaticOneLearnsItsHardwareAddressAtRunTime) {
    Recording link;
    StaticHost<small_host> host(link, 1, device_mac);
    EXPECT_EQ(host.heap().stats().capacity, 4000U);
    expect_echo(host, link);
}

constexpr HostConfig usual_host{.stack = {.address = Ipv4Address::of(192, 0, 2, device_host)}};

/// Connects, and sends to the echo service for as long as it takes the bytes, with no window for its replies.
void send_without_reading(Stack& stack, Recording& link, std::uint16_t port) {
    stack.receive(tcp_frame(1, {.flags = syn, .peer_port = port}), 0s);
    const std::uint32_t theirs = parse_segment(link.sent.back()).sequence + 1;
    for (std::uint32_t sent = 0; sent < 5840; sent += 730) {
        EXPECT_NE(stack.receive(tcp_frame(1, {ack, 1 + sent, theirs, pattern(730), 0, port}), 0s),
                  Verdict::no_buffer);
    }
}

TEST(Host, ItsBudgetsLeaveOutARingThatIsTakenLater) {
    Recording link;
    TcpEcho tcp_echo;
    StaticHost<usual_host> host(link, 1, device_mac);
    UdpEcho udp_echo(host);
    ASSERT_TRUE(host.tcp().listen(7, tcp_echo) && host.udp().bind(7, udp_echo));
    const Result<Packet> ring = host.store().allocate_pool(7 * host.store().buffer_size());
    ASSERT_TRUE(ring);
    host.receive(arp_frame(1, 2), 0s);
    for (std::uint16_t port = 40000; port < 40004; ++port) send_without_reading(host, link, port);
    EXPECT_GE(host.store().pool().available(), 2U);

    link.sent.clear();
    for (int i = 0; i < 90; ++i) host.receive(ip_frame(1, 17, udp_datagram(1, 7, pattern(100))), 0s);
    EXPECT_EQ(link.sent.size(), 90U);
}

TEST(Storage, TooLittleIsSeenAtOnce) {
    Memory memory;
    Recording link;
    TcpEcho echo;
    const std::size_t needed = Stack::storage_size(device_config());
    for (const std::size_t size : {std::size_t{0}, needed / 2, needed - 1}) {
        Bytes storage(size);
        Stack stack(memory.store, link, storage, device_config());
        EXPECT_EQ(stack.status().error(), Error::storage_too_small);
        EXPECT_EQ(stack.tcp().listen(7, echo).error(), Error::storage_too_small);
        EXPECT_EQ(stack.tcp().connect({Ipv4Address::of(192, 0, 2, 1), 7}, echo).error(),
                  Error::storage_too_small);
    }
    Bytes half(Store::storage_size({}) / 2);
    Store store(memory.heap, half, {});
    Bytes storage(needed);
    EXPECT_EQ(Stack(store, link, storage, device_config()).status().error(), Error::storage_too_small);
}

TEST(Storage, AStoreOnTheLibcHeapSaysThatItNeedsReferences) {
    LibcHeap heap({.size = 1000});
    Bytes storage(Store::storage_size({.references = 1}));
    EXPECT_EQ(Store(heap, storage, {}).allocate_heap(10).error(), Error::no_references);
    EXPECT_EQ(Store(heap, storage, {}).status().error(), Error::no_references);
    EXPECT_TRUE(Store(heap, storage, {.references = 1}).allocate_heap(10));
    EXPECT_TRUE(Store(heap, storage, {.references = 1}).status());
}

Error refusal_of(const HostConfig& config) {
    Recording link;
    return Host(link, config).status().error();
}

TEST(Configuration, ImpossibleSizesAreRefused) {
    for (const std::size_t size : {std::size_t{0}, std::size_t{65533}, std::size_t{70000}, SIZE_MAX}) {
        EXPECT_EQ(refusal_of({.store = {.pool_bufsize = size}}), Error::bad_size) << size;
    }
    EXPECT_EQ(refusal_of({.store = {.pool_size = 1, .pool_bufsize = 65532}}), Error::none);
    for (const std::size_t alignment : {0U, 3U, 24U}) {
        EXPECT_EQ(refusal_of({.store = {.alignment = alignment}}), Error::bad_alignment) << alignment;
    }
    EXPECT_EQ(refusal_of({.heap_size = 8}), Error::no_heap);
}

TEST(Configuration, ImpossibleAddressesAreRefused) {
    const Ipv4Address group = Ipv4Address::of(224, 0, 0, 1);
    for (const StackConfig& stack : std::vector<StackConfig>{{.mac = MacAddress::broadcast()},
                                                             {.address = group},
                                                             {.prefix_length = 33},
                                                             {.gateway = group},
                                                             {.vlan = 4095},
                                                             {.mtu = 1279, .ipv6 = {.enabled = true}}}) {
        EXPECT_EQ(refusal_of({.stack = stack}), Error::out_of_range);
    }
    EXPECT_EQ(
        refusal_of({.stack = {.prefix_length = 32, .mtu = 1280, .vlan = 4094, .ipv6 = {.enabled = true}}}),
        Error::none);
}

TEST(Storage, PayloadsAreAlignedWhereverItLiesOrElseTheStoreRefuses) {
    const Store::Config config{.pool_size = 2, .alignment = 32};
    Bytes heap_bytes(FirstFitHeap::storage_size({1000, 32}) + 32);
    Bytes store_bytes(Store::storage_size(config) + 32);
    for (std::size_t shift = 0; shift < 32; ++shift) {
        FirstFitHeap heap({&heap_bytes[shift], heap_bytes.size() - 32}, {1000, 32});
        Store store(heap, {&store_bytes[shift], store_bytes.size() - 32}, config);
        EXPECT_TRUE(store.status());
        for (const Place place : {Place::pool, Place::heap}) {
            EXPECT_EQ(detail::address_of(store.allocate(place, 9).value().front().data()) % 32, 0U);
        }
    }
    FirstFitHeap looser(heap_bytes, {1000, 4});
    EXPECT_EQ(Store(looser, store_bytes, config).status().error(), Error::bad_alignment);
}

TEST(Ports, AFullTableIsNamed) {
    Recording link;
    Host host(link, {.stack = {.udp_bindings = 1}});
    TcpEcho tcp_echo;
    UdpEcho udp_echo(host);
    EXPECT_TRUE(host.tcp().listen(1, tcp_echo) && host.tcp().listen(2, tcp_echo) &&
                host.udp().bind(1, udp_echo));
    EXPECT_STREQ(name(host.tcp().listen(3, tcp_echo).error()), "tcp_listeners_full");
    EXPECT_STREQ(name(host.udp().bind(2, udp_echo).error()), "udp_bindings_full");
}

TEST(Receiving, ADryPoolIsNoBufferAndNotMalformed) {
    Rig rig;
    const Packet all = rig.memory.store.allocate_pool(16 * 1536).value();
    EXPECT_EQ(rig.input(arp_frame(1, 1)), Verdict::no_buffer);
    EXPECT_EQ(rig.stack.count(Verdict::no_buffer), 1U);
}

TEST(Assertions, AValueThatIsNotThereNamesTheErrorAndTheCaller) {
    Memory memory({.pool_size = 0});
    EXPECT_DEATH(memory.store.allocate_pool(1).value(), "host_test.cpp:[0-9]+: .*pool_empty");
}

TEST(Assertions, ABrokenInvariantIsReported) {
    Memory memory;
    detail::MemoryPolicy policy(memory.store, device_config());
    EXPECT_DEATH(policy.refund({.buffers = 1}), "only what was paid is refunded");
}

TEST(Address, ANewOneResetsConnectionsAndIsAnnounced) {
    Rig rig;
    Peer peer(rig);
    ASSERT_TRUE(peer.connect());
    ASSERT_TRUE(rig.stack.set_address(Ipv4Address::of(192, 0, 2, 9), 24));
    EXPECT_EQ(peer.hear(), "RA 1+0 1");
    const Bytes announcement = rig.sent.at(0);
    EXPECT_EQ(part(announcement, 28, 4) + part(announcement, 38, 4), ip_of(9) + ip_of(9));
    EXPECT_EQ(peer.send({.flags = syn}), Verdict::not_for_us);

    ASSERT_TRUE(rig.stack.set_address(Ipv4Address::of(192, 0, 2, device_host), 24));
    EXPECT_TRUE(Peer(rig).connect());
}

TEST(Address, ANewGatewayKeepsConnections) {
    Rig rig;
    Peer peer(rig);
    ASSERT_TRUE(peer.connect());
    EXPECT_EQ(rig.stack.set_address(Ipv4Address::of(224, 0, 0, 1), 24).error(), Error::out_of_range);
    EXPECT_EQ(rig.stack.set_address(rig.stack.address(), 33).error(), Error::out_of_range);
    ASSERT_TRUE(rig.stack.set_address(rig.stack.address(), 25, Ipv4Address::of(192, 0, 2, 1)));
    rig.introduce(1);
    peer.send({ack, 1, 1, pattern(3)});
    EXPECT_EQ(peer.hear(), "PA 1+3 4");
    ASSERT_TRUE(rig.stack.udp().send(rig.memory.packet(pattern(1)), {Ipv4Address::of(192, 0, 2, 200), 9}, 9));
    EXPECT_EQ(part(rig.sent.at(0), 0, 6), mac_of(1));
}

}  // namespace
}  // namespace pbufkit::test
