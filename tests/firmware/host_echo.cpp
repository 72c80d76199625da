// What the echo firmware does, on the host: it answers the frames of in.pcap as they are, into host.pcap.
#include <pbufkit/netif/capture_reader.hpp>
#include <pbufkit/netif/capture_writer.hpp>
#include <pbufkit/stack/echo.hpp>
#include <pbufkit/stack/host.hpp>

using namespace pbufkit;

struct FileLink final : Link {
    void transmit(Packet&& frame) override {
        const Packet sent = std::move(frame);
        writer.write({}, netif::flatten(sent, flat));
    }

    netif::CaptureWriter writer{"host.pcap"};
    std::vector<std::byte> flat;
};

// NOLINTNEXTLINE(bugprone-exception-escape): the test then shows the message.
int main() {
    FileLink link;
    Host host(link, {.stack = {.mac = {{2, 0, 0, 0, 0, 2}}, .address = Ipv4Address::of(192, 0, 2, 2)}});
    UdpEcho udp_echo(host);
    TcpEcho tcp_echo;
    if (!host.udp().bind(7, udp_echo) || !host.tcp().listen(7, tcp_echo)) return 1;

    const netif::CaptureFile requests("in.pcap");
    netif::CaptureReader reader(requests);
    std::optional<Time> start;
    for (netif::Record record; reader.next(record);) {
        start = start.value_or(record.time);
        while (host.next_deadline() <= record.time - *start) host.advance(host.next_deadline());
        host.receive(record.bytes, record.time - *start);
    }
    link.writer.finish();
}
