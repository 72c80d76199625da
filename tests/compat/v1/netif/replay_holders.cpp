// Replays an Ethernet capture into a UDP handler of our own, and says who held the pool's buffers at their
// peak. The handler keeps each datagram until it has six, as a logger that writes in batches would.
//
//     ./replay_holders apps/samples/burst.pcap
#include <iostream>
#include <map>
#include <pbufkit/mem/tracker.hpp>
#include <pbufkit/netif/capture_reader.hpp>
#include <pbufkit/pbuf/packet_queue.hpp>
#include <pbufkit/stack/host.hpp>

using namespace pbufkit;

namespace {

/// The station that the capture's frames are addressed to.
constexpr HostConfig device{.stack = {.mac = {{2, 0, 0, 0, 0, 2}}, .address = Ipv4Address::of(192, 0, 2, 2)}};

struct Unplugged final : Link {
    void transmit(Packet&& /*frame*/) override {}
};

class BatchingLogger final : public UdpHandler {
public:
    explicit BatchingLogger(Stack& stack) : batch_(entries_, Holder::application, &stack.budget()) {}

    Status on_datagram(Packet&& payload, const DatagramInfo& /*info*/) override {
        if (batch_.full()) batch_.clear();  // A real one would write them out here.
        return batch_.push(std::move(payload));
    }

private:
    std::array<PacketQueue<>::Entry, 6> entries_;
    PacketQueue<> batch_;
};

void replay(const netif::CaptureFile& file, Host& host, Tracker& tracker) {
    netif::CaptureReader reader(file);
    for (netif::Record record; reader.next(record);) {
        if (record.link_type != netif::link_type::ethernet) throw std::runtime_error("It is not Ethernet.");
        tracker.set_origin(reader.records_read());
        host.receive(record.bytes, std::max(record.time, host.now()));
    }
}

void print_holders(const Tracker& tracker) {
    std::map<Holder, std::string> frames;
    for (const TrackedBlock& block : tracker.blocks_at_peak(Resource::pbuf_pool)) {
        frames[block.holder] += " " + std::to_string(block.origin);
    }
    std::cout << "At most " << tracker.peak(Resource::pbuf_pool) << " pool buffers were in use.\n";
    for (const auto& [holder, numbers] : frames)
        std::cout << name(holder) << " held frames" << numbers << '\n';
}

}  // namespace

int main(int argc, char** argv) try {
    if (argc != 2) throw std::invalid_argument("Usage: replay_holders CAPTURE");
    Unplugged link;
    Tracker tracker;
    Host host(link, device, &tracker);
    BatchingLogger logger(host);
    if (!host.udp().bind(any_port, logger)) return 1;

    replay(netif::CaptureFile(argv[1]), host, tracker);
    std::cout << host.count(Verdict::handled) << " frames were handled, and "
              << host.count(Verdict::no_buffer) + host.count(Verdict::no_memory)
              << " lost for want of memory.\n";
    print_holders(tracker);
    return 0;
} catch (const std::exception& failure) {
    std::cerr << failure.what() << '\n';
    return 2;
}
