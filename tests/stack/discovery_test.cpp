#include "stack/ipv6_rig.hpp"

namespace pbufkit::test {
namespace {

using AddressState = Ipv6Assignment::State;

const Bytes device_group = group_of(0x1'FF00'0002);

Bytes solicitation(const Bytes& source, std::uint8_t hops = 255) {
    const Bytes option = source == Bytes(16) ? Bytes{} : big_endian(0x0101, 2) + mac_of(9);
    return icmp6_frame(135, Bytes(4) + ip6_of(2) + option, {source, device_group, hops, 9});
}

Bytes router_advertisement(std::uint8_t router, std::uint16_t subnet, std::uint32_t valid,
                           std::uint32_t preferred, std::uint16_t lifetime = 1800) {
    const Bytes prefix = big_endian(0x0304'40C0, 4) + big_endian(valid, 4) + big_endian(preferred, 4) +
                         Bytes(4) + ip6_of(0, subnet);
    return icmp6_frame(
        134,
        big_endian(0x2100'0000U + lifetime, 4) + Bytes(8) + big_endian(0x0101, 2) + mac_of(router) + prefix,
        {link_local_of(router), group_of(1), 255, router});
}

TEST(Ipv6Start, AnAddressIsUsedOnlyOnceNobodyHasClaimedIt) {
    Rig rig(ipv6_config(1));
    rig.wait(999ms);
    EXPECT_EQ(kinds_of(rig.take_sent()), "143 135 135 133");
    EXPECT_EQ(rig.input(icmp6_frame(128, Bytes(4))), Verdict::not_for_us);
    rig.input(solicitation(ip6_of(9)));
    rig.wait(60s);
    EXPECT_EQ(kinds_of(rig.take_sent()), "143 133 133");
    EXPECT_EQ(rig.stack.addresses6()[1].state, AddressState::preferred);
    EXPECT_EQ(rig.stack.next_deadline(), never);
}

TEST(Ipv6Start, AClaimOrAnotherStationsCheckMakesItADuplicate) {
    const Bytes claim = icmp6_frame(136, big_endian(0x2000'0000, 4) + ip6_of(2), {ip6_of(2), group_of(1)});
    for (const Bytes& frame : {claim, solicitation(Bytes(16))}) {
        Rig rig(ipv6_config(1));
        rig.input(frame);
        rig.wait(5s);
        EXPECT_EQ(rig.stack.addresses6()[0].state, AddressState::preferred);
        EXPECT_EQ(rig.stack.addresses6()[1].state, AddressState::duplicate);
        EXPECT_EQ(rig.input(icmp6_frame(128, Bytes(4))), Verdict::not_for_us);
    }
}

TEST_F(Ipv6Test, AnswersSolicitationsFromTheLinkAndDefendsItsAddress) {
    EXPECT_EQ(rig.input(solicitation(ip6_of(9), 254)), Verdict::malformed);
    rig.input(solicitation(ip6_of(9)));
    rig.input(solicitation(Bytes(16)));
    ASSERT_EQ(hear(), "136 136");
    EXPECT_EQ(part(heard[0], 0, 6) + part(heard[0], 58),
              mac_of(9) + big_endian(0x6000'0000, 4) + ip6_of(2) + big_endian(0x0201, 2) + mac_of(2));
    EXPECT_EQ(part(heard[1], 38, 16) + part(heard[1], 58, 1), group_of(1) + big_endian(0x20, 1));
}

TEST_F(Ipv6Test, AReplyWaitsForItsNeighbourForThreeSolicitations) {
    ping({ip6_of(9)});
    EXPECT_EQ(rig.memory.tracker.held(Resource::pbuf_pool, Holder::neighbour_queue), 1U);
    rig.wait(4s);
    EXPECT_EQ(hear(), "135 135 135");
    EXPECT_EQ(rig.stack.count(Eviction::neighbour_timeout), 1U);
    ping({ip6_of(9)});
    rig.input(advertisement(ip6_of(9), 0x60, 9));
    EXPECT_EQ(hear(), "135 129");
}

TEST_F(Ipv6Test, ANeighbourThatStopsAnsweringIsProbedAndForgotten) {
    rig.input(advertisement(ip6_of(1), 0, 7));  // It may not override.
    ping();
    rig.wait(4999ms);
    ASSERT_EQ(hear(), "129");
    EXPECT_EQ(part(heard[0], 0, 6), mac_of(1));
    rig.wait(4s);
    ASSERT_EQ(hear(), "135 135 135");
    EXPECT_EQ(part(heard[2], 0, 6), mac_of(1));
    ping();
    EXPECT_EQ(hear(), "135");
}

TEST_F(Ipv6Test, FloodsDisplaceNeitherAKnownNeighbourNorTheRouterNorAnAddress) {
    rig.input(router_advertisement(5, 1, 9000, 9000));
    for (std::uint8_t number = 10; number < 250; ++number) {
        rig.input(solicitation(ip6_of(number)));
        ping({ip6_of(1000U + number)}, 1400);
        rig.input(router_advertisement(number, number, 9000, 9000));
    }
    hear();
    ping({.destination = ip6_of(device_identifier, 1)});
    EXPECT_EQ(hear(), "129");
    rig.wait(10s);
    EXPECT_EQ(rig.memory.store.pool().stats().used, 0U);
}

TEST_F(Ipv6Test, ARouterGivesAnAddressThatAgesAndARoute) {
    const Ipv6Assignment& made = rig.stack.addresses6()[4];
    const Endpoint far = Endpoint::ipv6(Ipv6Address::of({0x2001, 0xDB8, 0, 1, 0, 0, 0, 9}), 9);
    const Endpoint further = Endpoint::ipv6(Ipv6Address::of({0x2001, 0xDB8, 0, 7, 0, 0, 0, 9}), 9);
    EXPECT_EQ(rig.stack.tcp().connect(far, rig.tcp_echo).error(), Error::no_route);
    rig.input(router_advertisement(5, 1, 10000, 100));
    EXPECT_TRUE(rig.stack.udp().send({}, further, 7) && rig.stack.udp().send({}, far, 7));
    ASSERT_EQ(hear(), "udp 135");
    EXPECT_EQ(part(heard[0], 0, 6) + part(heard[0], 21, 1), mac_of(5) + big_endian(0x21, 1));
    EXPECT_EQ(part(heard[1], 22, 16), ip6_of(device_identifier, 1));

    const Bytes redirect = Bytes(4) + link_local_of(6) + ip6_of(9, 7) + big_endian(0x0201, 2) + mac_of(6);
    EXPECT_EQ(rig.input(icmp6_frame(137, redirect, {link_local_of(8)})), Verdict::not_for_us);
    rig.input(icmp6_frame(137, redirect, {link_local_of(5)}));
    EXPECT_TRUE(rig.stack.udp().send({}, further, 7));
    EXPECT_EQ(part(rig.take_sent().at(0), 0, 6), mac_of(6));

    rig.input(router_advertisement(5, 1, 0, 0));  // It may be forged, so two hours are left.
    rig.wait(7199s);
    EXPECT_EQ(made.state, AddressState::deprecated);
    rig.wait(1s);
    EXPECT_EQ(made.state, AddressState::vacant);
}

/// Router 5 has redirected a far host to router 6.
class Redirected : public Ipv6Test {
protected:
    void SetUp() override {
        Ipv6Test::SetUp();
        advertise(5, 100);
        redirect(link_local_of(6), big_endian(0x0201, 2) + mac_of(6));
        ASSERT_EQ(first_hop(), mac_of(6));
    }

    void advertise(std::uint8_t router, std::uint16_t lifetime) {
        rig.input(router_advertisement(router, 1, 9000, 9000, lifetime));
    }
    void redirect(const Bytes& target, const Bytes& option, std::uint8_t from = 5) {
        EXPECT_EQ(
            rig.input(icmp6_frame(137, Bytes(4) + target + ip6_of(9, 7) + option, {link_local_of(from)})),
            Verdict::handled);
    }
    Bytes first_hop() {
        hear();
        EXPECT_TRUE(rig.stack.udp().send(
            {}, Endpoint::ipv6(Ipv6Address::of({0x2001, 0xDB8, 0, 7, 0, 0, 0, 9}), 9), 7));
        EXPECT_EQ(hear(), "udp");
        return part(heard.at(0), 0, 6);
    }
};

TEST_F(Redirected, ItLastsWhileBothRoutersDo) {
    rig.input(advertisement(link_local_of(6), 0xE0, 6));
    advertise(8, 0);
    rig.wait(99s);
    EXPECT_EQ(first_hop(), mac_of(6));
}

TEST_F(Redirected, ItEndsWhenTheTargetStopsAnswering) {
    rig.wait(9s);
    EXPECT_EQ(first_hop(), mac_of(5));
}

TEST_F(Redirected, ItEndsWhenTheTargetNeverAnswers) {
    redirect(link_local_of(7), {}, 6);
    rig.wait(4s);
    EXPECT_EQ(first_hop(), mac_of(5));
}

TEST_F(Redirected, ItEndsWhenTheTargetWithdraws) {
    advertise(6, 0);
    EXPECT_EQ(first_hop(), mac_of(5));
}

TEST_F(Redirected, ItEndsWhenTheTargetsLifetimeDoes) {
    advertise(6, 2);
    rig.wait(2s);
    EXPECT_EQ(first_hop(), mac_of(5));
}

TEST_F(Redirected, ItEndsWhenTheTargetIsNoLongerARouter) {
    rig.input(advertisement(link_local_of(6), 0x60, 6));
    EXPECT_EQ(first_hop(), mac_of(5));
}

TEST_F(Redirected, ItEndsWithTheRouterThatSentIt) {
    rig.input(advertisement(link_local_of(6), 0xE0, 6));
    rig.wait(100s);
    advertise(8, 100);
    EXPECT_EQ(first_hop(), mac_of(8));
}

TEST_F(Redirected, OneToAHostOnTheLinkOutlastsThatHostsAnswer) {
    redirect(ip6_of(9, 7), {}, 6);
    rig.input(advertisement(ip6_of(9, 7), 0x60, 9));
    EXPECT_EQ(first_hop(), mac_of(9));
}

TEST_F(Ipv6Test, EachRenumberingGivesAnAddressAndKeepsTheOneBefore) {
    for (std::uint16_t subnet = 1; subnet < 12; ++subnet) {
        rig.input(router_advertisement(5, subnet, 90000, 90000));
        rig.wait(1s);
        EXPECT_EQ(ping({.destination = ip6_of(device_identifier, subnet)}), Verdict::handled);
        const auto before = static_cast<std::uint16_t>(subnet - 1);
        EXPECT_EQ(ping({.destination = subnet == 1 ? ip6_of(2) : ip6_of(device_identifier, before)}),
                  Verdict::handled);
        rig.input(router_advertisement(5, subnet, 90000, 0));
    }
    EXPECT_EQ(ping(), Verdict::handled);
}

TEST_F(Ipv6Test, APrefixThatIsNoLongerOfferedMakesWayAndOneThatIsDoesNot) {
    for (std::uint16_t subnet = 2; subnet < 12; ++subnet) {
        rig.input(router_advertisement(5, 1, 90000, 90000));
        rig.input(router_advertisement(5, subnet, 90000, 90000));
        EXPECT_EQ(ping({.destination = ip6_of(device_identifier, subnet)}), Verdict::handled);
        EXPECT_EQ(ping({.destination = ip6_of(device_identifier, 1)}), Verdict::handled);
        rig.wait(1801s);
    }
}

TEST_F(Ipv6Test, AQueryIsAnsweredInTimeAndInItsOwnVersion) {
    const Ends from_router{link_local_of(5), group_of(1), 1};
    rig.input(icmp6_frame(130, big_endian(1000, 2) + Bytes(22), from_router));
    rig.wait(1s);
    ASSERT_EQ(hear(), "143");
    EXPECT_EQ(part(heard[0], 66), big_endian(0x0000'0001'0200'0000, 8) + device_group);
    rig.input(icmp6_frame(130, big_endian(1000, 2) + Bytes(18), from_router));
    rig.wait(1s);
    ASSERT_EQ(hear(), "131");
    EXPECT_EQ(part(heard[0], 38, 16) + part(heard[0], 70), device_group + device_group);
}

}  // namespace
}  // namespace pbufkit::test
