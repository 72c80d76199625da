#include "stack/ipv6_rig.hpp"

namespace pbufkit::test {
namespace {

Bytes fragment_of(const Bytes& whole, std::size_t offset, std::size_t length, std::uint32_t number = 1) {
    const std::size_t more = offset + length < whole.size() ? 1 : 0;
    return frame6(44, big_endian(0x1100, 2) + big_endian(offset | more, 2) + big_endian(number, 4) +
                          part(whole, offset, length));
}

Bytes tcp6_frame(std::uint8_t flags, std::uint32_t sequence, std::uint32_t acknowledgment,
                 const Bytes& data = {}, const Ends& ends = {}) {
    const Bytes segment = part(tcp_frame(1, {flags, sequence, acknowledgment, data}), 34);
    return frame6(6, summed6(6, part(segment, 0, 16) + Bytes(2) + part(segment, 18), 16, ends), ends);
}

TEST_F(Ipv6Test, EchoesReuseTheRequestsBufferAndComeFromTheAddressThatWasAsked) {
    const std::size_t heap_peak = rig.memory.heap.stats().peak;
    for (const Bytes& asked : {ip6_of(2), link_local_of(device_identifier)}) {
        ping({.destination = asked}, 1452);
        rig.input(
            frame6(17, udp6_datagram(7, pattern(1452), {.destination = asked}), {.destination = asked}));
        ASSERT_EQ(hear(), "129 udp");
        for (const Bytes& reply : heard)
            EXPECT_EQ(part(reply, 22, 32) + part(reply, 62), asked + ip6_of(1) + pattern(1452));
    }
    EXPECT_EQ(rig.memory.heap.stats().peak, heap_peak);
}

TEST_F(Ipv6Test, RefusesWhatIsForgedOrNotItsOwn) {
    EXPECT_EQ(ping({.destination = ip6_of(3)}), Verdict::not_for_us);
    EXPECT_EQ(ping({.destination = group_of(0xFB)}), Verdict::not_for_us);
    for (const Bytes& source :
         {group_of(1), ip6_of(2), Bytes(16), address_of(0, 1), address_of(0, 0xFFFF'C000'0201)}) {
        EXPECT_EQ(ping({source}), Verdict::malformed);
    }
    const Bytes datagram = udp6_datagram(7, pattern(4));
    EXPECT_EQ(rig.input(frame6(17, part(datagram, 0, 6) + Bytes(2) + pattern(4))), Verdict::bad_checksum);
    EXPECT_EQ(hear(), "");
    ping({.destination = group_of(1)});
    EXPECT_EQ(hear(), "129");
}

TEST_F(Ipv6Test, ExtensionHeadersAreSkippedOrNamedInAnError) {
    struct Case {
        std::uint8_t first;
        Bytes headers;
        std::string answer;
        std::uint32_t pointer = 0;
    };
    for (const Case& each :
         std::vector<Case>{{0,
                            big_endian(0x3C00'0104'0000'0000, 8) + big_endian(0x2B00'0000'1E02'0000, 8) +
                                big_endian(0x1100'0400'0000'0000, 8),
                            "udp"},
                           {44, big_endian(0x1100'0000'0000'0009, 8), "udp"},
                           {60, big_endian(0x1100'4104'0000'0000, 8), ""},
                           {60, big_endian(0x1100'0105'0000'0000, 8), ""},
                           {60, big_endian(0x1100'0081'0300'0000, 8), "4.2", 43},
                           {60, big_endian(0x0000'0104'0000'0000, 8), "4.1", 40},
                           {43, big_endian(0x1100'0001'0000'0000, 8), "4", 42},
                           {253, {}, "4.1", 6}}) {
        const Bytes frame = frame6(each.first, each.headers + udp6_datagram(7, pattern(9)));
        rig.input(frame);
        ASSERT_EQ(hear(), each.answer);
        if (each.pointer != 0) {
            EXPECT_EQ(part(heard[0], 58), big_endian(each.pointer, 4) + part(frame, 14));
        }
    }
}

TEST_F(Ipv6Test, ErrorsFitTheLeastMtuAndAreFewAndNeverAboutErrorsOrGroups) {
    rig.input(frame6(17, udp6_datagram(9, {}, {.destination = group_of(1)}), {.destination = group_of(1)}));
    rig.input(frame6(60, big_endian(0x3A00'8104'0000'0000, 8) + big_endian(0x0104, 2) + Bytes(50)));
    EXPECT_EQ(hear(), "");
    for (int count = 0; count < 50; ++count) rig.input(frame6(17, udp6_datagram(9, pattern(1400))));
    EXPECT_TRUE(hear().starts_with("1.4 1.4"));
    EXPECT_EQ(std::pair(heard.size(), heard[0].size()), std::pair(10UL, 14 + 1280UL));
}

TEST_F(Ipv6Test, FragmentsAreJoinedInAnyOrderAndTheReplyIsCut) {
    const Bytes whole = udp6_datagram(7, pattern(2992));
    for (const std::size_t offset : {2000UL, 0UL, 0UL, 1000UL}) rig.input(fragment_of(whole, offset, 1000));
    ASSERT_EQ(hear(), "part part part");
    EXPECT_EQ(part(heard[0], 70) + part(heard[1], 62) + part(heard[2], 62), pattern(2992));
    EXPECT_EQ(number_at(heard[1], 56, 2), 1448U | 1U);
    EXPECT_EQ(part(heard[0], 58, 4), part(heard[2], 58, 4));
}

TEST_F(Ipv6Test, WrongFragmentsAreRefusedAndLoneOnesTimeOut) {
    const Bytes whole = udp6_datagram(7, pattern(2992));
    rig.input(fragment_of(whole, 0, 1000));
    EXPECT_EQ(rig.input(fragment_of(whole, 992, 1000)), Verdict::fragment_overlap);
    EXPECT_EQ(rig.memory.store.pool().stats().used, 0U);
    EXPECT_EQ(rig.input(fragment_of(whole, 0, 1001)), Verdict::malformed);
    EXPECT_EQ(rig.input(frame6(44, big_endian(0x1100'FFF8'0000'0001, 8) + pattern(16))),
              Verdict::fragment_oversize);
    EXPECT_EQ(rig.input(frame6(44, big_endian(0x0600'0001'0000'0001, 8) + pattern(16))), Verdict::malformed);
    rig.input(fragment_of(whole, 0, 1000, 2));
    rig.input(fragment_of(whole, 1000, 1000, 3));
    rig.wait(15s);
    EXPECT_EQ(hear(), "4 4 4.3 3.1");
    EXPECT_EQ(part(heard[3], 62), part(fragment_of(whole, 0, 1000, 2), 14));
    EXPECT_EQ(rig.memory.store.pool().stats().used, 0U);
}

TEST_F(Ipv6Test, PacketTooBigMakesTcpResendInSmallerSegmentsAndUdpFragment) {
    rig.input(tcp6_frame(syn, 0, 0));
    ASSERT_EQ(hear(), "tcp");
    EXPECT_EQ(number_at(heard[0], 76, 2), 1440U);
    rig.input(tcp6_frame(ack, 1, number_at(heard[0], 58, 4) + 1, pattern(1440)));
    hear();
    const Bytes refused = part(heard.at(0), 14, 100);
    EXPECT_EQ(rig.input(icmp6_frame(2, big_endian(1279, 4) + refused)), Verdict::icmp_not_handled);
    EXPECT_EQ(rig.input(icmp6_frame(2, big_endian(1300, 4) + refused)), Verdict::handled);
    hear();
    EXPECT_EQ(part(heard.at(0), 74), pattern(1240));
    rig.input(frame6(17, udp6_datagram(7, pattern(1400))));
    EXPECT_EQ(hear(), "part part");
}

TEST_F(Ipv6Test, AllOfTcpsHeadersGoInFrontOfTheData) {
    rig.input(tcp6_frame(syn, 0, 0));
    ASSERT_EQ(hear(), "tcp");
    rig.keeps_packets = true;
    rig.input(tcp6_frame(ack, 1, number_at(heard[0], 58, 4) + 1, pattern(100)));
    EXPECT_EQ(part(bytes_of(rig.kept.at(0)), 74), pattern(100));
    EXPECT_EQ(rig.kept.at(0).segment_count(), 1U);
}

TEST_F(Ipv6Test, OneListenerTellsFamiliesAndLocalAddressesApart) {
    EXPECT_TRUE(Peer(rig).connect());
    for (const Bytes& asked : {ip6_of(2), link_local_of(device_identifier)}) {
        rig.input(tcp6_frame(syn, 0, 0, {}, {.destination = asked}));
        ASSERT_EQ(hear(), "tcp");
        EXPECT_EQ(part(heard[0], 22, 16) + part(heard[0], 67, 1), asked + big_endian(syn | ack, 1));
    }
}

}  // namespace
}  // namespace pbufkit::test
