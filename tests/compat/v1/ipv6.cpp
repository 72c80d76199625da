#include <cstdio>
#include <pbufkit/stack/host.hpp>
using namespace pbufkit;
using namespace std::chrono_literals;

struct Wire final : Link {
    void transmit(Packet&& /*frame*/) override {}
};

int main() {
    HostConfig config{.stack = {.mac = {{2, 0, 0, 0, 0, 2}}}};
    config.stack.ipv6.enabled = true;
    config.stack.ipv6.addresses[0] = {Ipv6Address::of({0x2001, 0xdb8, 0, 0, 0, 0, 0, 2}), 64};
    Wire wire;
    Host host(wire, config);

    // An address is tentative until the stack has asked for a second whether another station has it.
    while (host.next_deadline() <= 2s) host.advance(host.next_deadline());
    if (host.addresses6()[1].state == Ipv6Assignment::State::preferred) std::puts("2001:db8::2 is ready");
}
