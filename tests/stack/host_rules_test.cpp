// What RFC 1122 and 802.1Q ask of a host: whom it answers, by which way, and with what.
#include "stack/rig.hpp"

namespace pbufkit::test {
namespace {

Bytes tagged(const Bytes& frame, const Bytes& tags) { return part(frame, 0, 12) + tags + part(frame, 12); }
Bytes tag(std::uint16_t vlan) { return big_endian(0x8100'0000U + vlan, 4); }
Bytes as_broadcast(const Bytes& frame) { return big_endian(~0ULL, 6) + part(frame, 6); }

/// Replaces part of the IP header, or with `replaced` 0 inserts into it, and mends its checksum.
Bytes with_header(const Bytes& frame, std::size_t at, const Bytes& bytes, std::size_t replaced) {
    Bytes header = part(frame, 14, at) + bytes + part(frame, 14 + at + replaced, 20 - at - replaced);
    header[10] = header[11] = std::byte{};
    return part(frame, 0, 14) + with_checksum(header, 10) + part(frame, 34);
}

Bytes ping_from(std::uint32_t address, std::uint8_t through) {
    return with_header(ip_frame(through, 1, ping_message({})), 12, big_endian(address, 4), 4);
}

StackConfig changed(void (*change)(StackConfig&)) {
    StackConfig config = device_config();
    change(config);
    return config;
}

TEST(Vlan, AnotherVlansBroadcastChangesNothing) {
    Rig rig;
    EXPECT_EQ(rig.input(tagged(as_broadcast(ip_frame(8, 1, ping_message({}))), tag(99))),
              Verdict::not_for_us);
    rig.input(ip_frame(9, 1, ping_message({})));
    EXPECT_EQ(number_at(rig.take_sent().at(0), 12, 2), 0x0806U);
    EXPECT_EQ(rig.input(tagged(arp_frame(9, 2), tag(0xE000))), Verdict::handled) << "it has only a priority";
}

TEST(Vlan, TheConfiguredOneIsTheOnlyOne) {
    Rig rig(changed([](StackConfig& config) { config.vlan = 5; }));
    const Bytes ping = ip_frame(9, 1, ping_message({}));
    for (const Bytes& tags : {Bytes{}, tag(6), tag(5) + tag(5)})
        EXPECT_EQ(rig.input(tagged(ping, tags)), Verdict::not_for_us);
    rig.input(tagged(ping, tag(5)));
    rig.input(tagged(arp_frame(9, 2), tag(5)));
    ASSERT_EQ(rig.sent.size(), 2U);
    for (const Bytes& frame : rig.sent) EXPECT_EQ(part(frame, 12, 4), tag(5));
}

TEST(Vlan, WithAnyAcceptedRepliesCarryTheRequestsTags) {
    Rig rig(changed([](StackConfig& config) { config.accepts_any_vlan = true; }));
    const Bytes tags = big_endian(0x88A8'0005'8100'2007, 8);
    for (const Bytes& frame :
         {arp_frame(9, 1), ip_frame(9, 1, ping_message({})), tcp_frame(9, {.flags = syn})}) {
        rig.input(tagged(frame, tags));
        EXPECT_EQ(part(rig.take_sent().at(0), 12, 8), tags);
    }
    rig.input(ip_frame(8, 1, ping_message({})));
    EXPECT_EQ(number_at(rig.take_sent().at(0), 12, 2), 0x0806U);
}

TEST(Routing, SendersBehindARouterTakeNoEntry) {
    for (const bool has_gateway : {true, false}) {
        StackConfig config = device_config();
        if (has_gateway) config.gateway = Ipv4Address::of(192, 0, 2, 1);
        Rig rig(config);
        rig.introduce(9);
        rig.introduce(1);
        for (std::uint32_t i = 1; i <= 30; ++i, rig.wait(1ms)) {
            rig.input(ping_from(0xC6336400 + i, 1));
            EXPECT_EQ(part(rig.take_sent().at(0), 0, 6), mac_of(1));
        }
        rig.input(ip_frame(9, 1, ping_message({})));
        EXPECT_EQ(part(rig.take_sent().at(0), 0, 6), mac_of(9));
    }
}

TEST(Routing, TheLoopbackNetworkIsNotOnTheWire) {
    Rig rig;
    for (const std::uint32_t address : {0x7F000001U, 0x7F123456U})
        EXPECT_EQ(rig.input(ping_from(address, 1)), Verdict::malformed);
    EXPECT_TRUE(rig.sent.empty());
}

TEST(IcmpErrors, NoneAnswersALinkLayerBroadcast) {
    Rig rig;
    rig.introduce(1);
    EXPECT_EQ(rig.input(as_broadcast(ip_frame(1, 17, udp_datagram(1, 9, {})))), Verdict::port_closed);
    EXPECT_EQ(rig.input(as_broadcast(ip_frame(1, 99, pattern(8)))), Verdict::unknown_protocol);
    rig.input(as_broadcast(ip_frame(1, 17, pattern(8), {0, true})));
    rig.wait(20s);
    EXPECT_TRUE(rig.sent.empty());
}

TEST(IcmpErrors, TheHeaderIsQuotedAsItCame) {
    for (const std::size_t buffer_size : {1536U, 32U}) {
        Rig rig(device_config(), {.pool_bufsize = buffer_size, .descriptors = 8});
        rig.introduce(1);
        Bytes frame = ip_frame(1, 17, udp_datagram(1, 9, pattern(20)));
        frame = with_header(frame, 0, big_endian(0x46B8'0034'0001'4000, 8), 8);  // Options, TOS and DF.
        frame = with_header(frame, 20, big_endian(0x94040000, 4), 0);
        ASSERT_EQ(rig.input(frame), Verdict::port_closed);
        EXPECT_EQ(part(ip_payload(rig.take_sent().at(0)), 8), part(frame, 14, 24 + 8));
    }
}

TEST(IcmpErrors, ATimeOutQuotesTheFirstFragmentEvenIfItCameLater) {
    Rig rig;
    rig.introduce(1);
    const Bytes first = ip_frame(1, 17, pattern(16), {0, true});
    rig.input(ip_frame(1, 17, pattern(24), {64, true}));
    rig.input(first);
    rig.wait(15s);
    EXPECT_EQ(part(ip_payload(rig.take_sent().at(0)), 8), part(first, 14, 20 + 8));
}

TEST(Fragments, OneThatWasVerifiedDoesNotVouchForTheOthers) {
    Bytes datagram = udp_datagram(1, 7, pattern(24));
    datagram.back() ^= std::byte{1};
    const auto verdict = [&](bool first, bool second, bool trusts_any) {
        StackConfig config = device_config();
        config.reassembly.trusts_any_fragment = trusts_any;
        Rig rig(config);
        rig.input(ip_frame(1, 17, part(datagram, 0, 16), {0, true}), {.transport = first});
        return rig.input(ip_frame(1, 17, part(datagram, 16), {16}), {.transport = second});
    };
    EXPECT_EQ(verdict(true, false, false), Verdict::bad_checksum);
    EXPECT_EQ(verdict(false, true, false), Verdict::bad_checksum);
    EXPECT_EQ(verdict(true, true, false), Verdict::handled);
    EXPECT_EQ(verdict(true, false, true), Verdict::handled);
    EXPECT_EQ(verdict(false, false, true), Verdict::bad_checksum);
}

}  // namespace
}  // namespace pbufkit::test
