// The input is one byte that picks the settings, then frames: each a pause, a two-byte length and its bytes.
// Checksums count as right, and acknowledgments count from the device's latest SYN, so that the fuzzer gets
// deep into TCP.
#include "fuzz.hpp"
#include "rig/rig.hpp"

using namespace pbufkit;
using namespace pbufkit::app;

namespace {

Settings settings_for(unsigned choice) {
    Settings settings;
    settings.heap = static_cast<HeapKind>(choice % 4);
    settings.policy = (choice & 4U) != 0 ? Policy::greedy : Policy::fair;
    settings.pool_bufsize = (choice & 8U) != 0 ? 48 : 1536;
    settings.heap_size = (choice & 16U) != 0 ? 1200 : 8000;
    settings.app_delay = (choice & 32U) != 0 ? 5'000'000 : 0;
    settings.mtu = (choice & 64U) != 0 ? 68 : 1500;
    settings.tcp_window = settings.tcp_send_buffer = (choice & 128U) != 0 ? 200 : 5840;
    settings.tcp_connections = 2;
    settings.ip6 = {Settings::usual_ip6};
    return settings;
}

struct Wire final : BoardListener {
    void on_sent(wire::Bytes bytes, Time /*now*/) override {
        const netif::Headers headers({bytes, bytes.size()});
        if (!headers.tcp || headers.fragment.is_part()) return;
        if (headers.tcp->has(wire::tcp_flag::syn)) initial = headers.tcp->sequence;
        const wire::Bytes segment = bytes.subspan(headers.transport_at);
        Checksum sum = headers.ip ? headers.ip->pseudo_header(segment.size())
                                  : headers.ip6->pseudo_header(headers.protocol, segment.size());
        fuzz::require(sum.add(segment).value() == 0);
    }

    std::vector<std::byte> with_real_numbers(wire::Bytes bytes) const {
        std::vector<std::byte> frame(bytes.begin(), bytes.end());
        const netif::Headers headers({frame, frame.size()});
        if (headers.tcp) wire::put32(&frame[headers.transport_at + 8], initial + headers.tcp->acknowledgment);
        return frame;
    }

    wire::Sequence initial = 0;
};

void play(wire::Bytes input, Rig& rig, const Wire& wire) {
    Time now{};
    for (wire::Bytes rest = input; rest.size() > 3;) {
        const std::int64_t pause = wire::get8(rest.data());
        const std::size_t length = std::min<std::size_t>(wire::get16(&rest[1]), rest.size() - 3);
        rig.run_until(now += std::chrono::microseconds{pause * pause * pause * 4});
        rig.offer({wire.with_real_numbers(rest.subspan(3, length)), length, true});
        rest = rest.subspan(3 + length);
    }
}

}  // namespace

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    if (size == 0) return 0;
    Wire wire;
    Rig rig(settings_for(data[0]),
            {.stack = {.is_on_real_link = true}, .undoes_offloads = true, .runs_out_timers = true}, wire);

    const Report report = rig.run([&] { play(std::as_bytes(std::span(data, size)).subspan(1), rig, wire); });
    std::uint64_t placed = report.frames.handled;
    for (const auto& [reason, count] : report.frames.dropped) placed += count;
    for (const auto& [reason, count] : report.frames.skipped) placed += count;
    fuzz::require(placed == report.frames.read);
    fuzz::require(report.memory.leaked == 0 &&
                  report.memory.heap.used + report.memory.heap.illegal_frees == 0);
    return 0;
}
